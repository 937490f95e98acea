#pragma once

#include <Eigen/Core>
#include <span>

#include "proxy/pace/pool.hpp"

// Linear maps from a system's scores x on some chosen instances to a few coordinates z:
//
//     local:   z = x V S^-1        U S V' is the SVD of the pool's scores on these instances alone
//     global:  z = x B (B'B)^+     B is these instances' rows of the whole pool's V (see pool.hpp)
//
// Scores are not centred. The global z is the least-squares solution of x = z B', and is noisy if
// there are hardly more instances than coordinates. Both maps keep only the leading directions of
// the training systems' scores, so they miss a pattern of skills that none of those systems has.

namespace fewrun::pace {

/// z = x * `projection`. With no instances there are no coordinates.
struct Embedding {
  Eigen::MatrixXd projection;  ///< Instances by coordinates.
  Eigen::MatrixXd training;    ///< The pool's systems by coordinates.

  [[nodiscard]] int rank() const { return static_cast<int>(training.cols()); }
};

/// It has up to `max_rank` coordinates. The embedding of a lower rank is the first of them.
Embedding local_embedding(const Pool& pool, std::span<const int> instances);

/// It has up to `rank` coordinates.
Embedding global_embedding(const Pool& pool, std::span<const int> instances, int rank);

}  // namespace fewrun::pace
