#pragma once

#include <Eigen/Core>
#include <span>

#include "math/cell_lines.hpp"

namespace fewrun {

/// The patterns in which systems depart from the task curves together: two tasks that share one
/// are partly the same question asked twice. A standardised residual is taken to be the task's
/// loadings times the system's standard normal coordinates, plus noise.
struct ResidualFactors {
  Eigen::MatrixXf loadings;     ///< Task by factor.
  Eigen::MatrixXf coordinates;  ///< System by factor.
};

/// The leading principal components, shrunk hard: a new family shares few of the old ones' quirks.
ResidualFactors fit_residual_factors(std::span<const CellLine> residuals, int tasks,
                                     const Eigen::VectorXf& system_weights);

}  // namespace fewrun
