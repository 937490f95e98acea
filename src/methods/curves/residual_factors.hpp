#pragma once

#include <Eigen/Core>
#include <span>

#include "math/cell_lines.hpp"
#include "methods/curves/constants.hpp"

// A factor model of the standardised residuals z from the task curves. Two tasks that load on the
// same factor partly ask the same question. For system s and task t,
//
//   z_st = L_t . f_s + noise,  f_s ~ N(0, I).
//
// The fit is by principal components. With (lambda_k, v_k) the eigenpairs of the weighted mean of
// z_s z_s' over the references, and K factors,
//
//   L_tk = v_kt sqrt(lambda_k - noise_share lambda_(K+1))
//   f_sk = v_k . z_s / sqrt(lambda_k)
//
// K is at most `most_factors`, one less than the references, and a quarter of the tasks. A task not
// run has z = 0, so sparse references give loadings that are too small.

namespace fewrun {

struct ResidualFactors {
  Eigen::MatrixXf loadings;       ///< L: task by factor.
  Eigen::MatrixXf factor_scores;  ///< f: system by factor.
};

ResidualFactors fit_residual_factors(std::span<const CellLine> residuals, int tasks,
                                     const Eigen::VectorXf& system_weights,
                                     const FitConstants& constants);

}  // namespace fewrun
