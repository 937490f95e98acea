#pragma once

#include <Eigen/Core>
#include <span>

#include "proxy/pace/pool.hpp"

namespace fewrun::pace {

/// A linear map from scores on some instances to a few coordinates. With no instances it has none.
struct Embedding {
  Eigen::MatrixXd projection;  ///< Instances by coordinates.
  Eigen::MatrixXd training;    ///< The pool's systems by coordinates.

  [[nodiscard]] int rank() const { return static_cast<int>(training.cols()); }
};

/// By a fresh SVD of these instances alone. A lower rank is its first coordinates.
Embedding local_embedding(const Pool& pool, std::span<const int> instances);

/// By least squares on these instances' rows of the whole pool's singular vectors.
Embedding global_embedding(const Pool& pool, std::span<const int> instances, int rank);

}  // namespace fewrun::pace
