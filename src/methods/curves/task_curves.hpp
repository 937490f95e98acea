#pragma once

#include <Eigen/Core>
#include <span>

#include "math/cell_lines.hpp"

// Each task's chance of a pass as a logistic function of a system's standing: the log odds of its
// score on the whole benchmark. Unlike a latent ability, the standing is the very thing to be
// estimated, so a task is steep only as far as it tells of the total. The tasks share normal priors
// whose means are learnt, and a curve is flattened by its own uncertainty.

namespace fewrun {

struct TaskCurves {
  enum Column { intercept, slope, intercept_variance, covariance, slope_variance, columns };

  Eigen::MatrixXf table;  ///< Task by Column, about `centre`.
  float centre = 0;
  /// The references' range. Beyond it no slope has been seen, and each moves towards the mean one.
  float lowest = 0;
  float highest = 0;

  [[nodiscard]] Eigen::ArrayXf log_odds(float standing) const;
};

TaskCurves fit_task_curves(std::span<const CellLine> by_system, int tasks,
                           const Eigen::VectorXf& standings, const Eigen::VectorXf& system_weights);

/// The chances on some tasks, for a standing within the range of the references.
Eigen::ArrayXf chances_at(const TaskCurves& curves, std::span<const int> tasks, float standing);

/// A chance's standard deviation, kept from zero so that one surprise cannot dominate.
inline Eigen::ArrayXf outcome_spread(const Eigen::ArrayXf& chances) {
  return (chances * (1 - chances)).max(0.02F).sqrt();
}

/// Chances moved by `bends` of their spreads, but at most 70% of the way to 0 or 1.
inline Eigen::ArrayXf bent_chances(const Eigen::ArrayXf& chances, const Eigen::ArrayXf& bends) {
  return (chances + outcome_spread(chances) * bends).max(0.3F * chances).min(0.7F + 0.3F * chances);
}

/// Standardised residuals are cut off here, for the same reason.
inline constexpr float residual_limit = 2;

/// The same lines, with each score replaced by its standardised residual.
std::vector<CellLine> curve_residuals(std::span<const CellLine> by_system, const TaskCurves& curves,
                                      const Eigen::VectorXf& standings);

}  // namespace fewrun
