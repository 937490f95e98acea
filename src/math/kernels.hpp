#pragma once

#include <Eigen/Core>
#include <span>

// The inner loops. Each is compiled for several instruction sets, and the processor's best is
// picked when the program loads.

namespace fewrun {

/// Sums over cells with logit z = slope * x + offset, residual r = weight * (score - p) and
/// curvature h = weight * p * (1 - p).
struct LogisticSums {
  float r = 0;
  float rx = 0;
  float h = 0;
  float hx = 0;
  float hxx = 0;
};

/// The sums over one task's systems. Here x is a system's ability.
LogisticSums sums_over_systems(std::span<const float> abilities, const float* scores,
                               const float* weights, float slope, float offset);

/// The sums over one system's tasks. Here x is a task's slope; only `rx` and `hxx` are filled in.
LogisticSums sums_over_tasks(std::span<const float> slopes, const float* offsets,
                             const float* scores, const float* weights, float ability);

/// Turns log weights into weights that sum to 1.
Eigen::VectorXf softmax(const Eigen::VectorXf& log_weights);

/// Returns matrix * weights, skipping columns whose weight is negligible beside the largest.
Eigen::VectorXf combine_columns(const Eigen::MatrixXf& matrix, const Eigen::VectorXf& weights);

}  // namespace fewrun
