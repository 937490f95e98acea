#pragma once

#include <Eigen/Core>
#include <span>

#include "math/cell_lines.hpp"

// Weights that keep copies and close relatives among the references from counting as independent
// evidence. With c_ij the cosine between two systems' residual vectors, or 0 if that is negative,
// and with sums over the other systems j,
//
//   d_i = 1 / (1 + sum max(c_ij - 0.4, 0) / 0.6)
//   w_i is proportional to d_i / (d_i + sum c_ij d_j),  scaled so that the w and the d sum alike.
//
// So k exact copies each have d = 1 / k, and the weights sum to the effective number of distinct
// systems. Within that sum, a group of correlated systems gets less than as many unrelated ones.
//
// A task not run has the residual 0, so copies that ran different tasks go unnoticed. In a large
// bank the cosines are approximate, and only systems of similar score are compared.

namespace fewrun {

/// Returns each system's weight w.
Eigen::VectorXf independence_weights(std::span<const CellLine> residuals, int tasks,
                                     const Eigen::VectorXf& score_logits);

}  // namespace fewrun
