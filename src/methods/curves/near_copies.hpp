#pragma once

#include <Eigen/Core>
#include <span>

#include "math/cell_lines.hpp"

namespace fewrun {

/// A weight for each system, from how its residuals correlate with the others'. Copies share one
/// system's weight between them, and the weights sum to the number of distinct systems; within that
/// sum, a crowd of relatives counts for less than as many strangers.
Eigen::VectorXf independence_weights(std::span<const CellLine> residuals, int tasks,
                                     const Eigen::VectorXf& standings);

}  // namespace fewrun
