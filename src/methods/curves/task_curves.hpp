#pragma once

#include <Eigen/Core>
#include <span>

#include "math/cell_lines.hpp"

// A task curve is a logistic regression of one task's outcome on x, the logit of a system's score
// on the whole benchmark. With u = x - centre,
//
//   P(pass task t) = sigmoid((a_t + b_t u) / sqrt(1 + flattening * Var(a_t + b_t u))).
//
// Unlike a latent ability, x is the quantity to be estimated, so a task is steep only as far as it
// predicts the total. (a_t, b_t) is the posterior mode of the weighted regression without the
// denominator, under normal priors whose variances are fixed and whose means are the means over all
// tasks. Var comes from the Laplace approximation, so an uncertain curve is drawn towards 1/2.
//
// Beyond the references' range of x, the log odds continue linearly with the slope
// (max(b_t, 0) + mean b) / 2. No data support that part, so it may mislead for a target stronger or
// weaker than every reference.

namespace fewrun {

struct TaskCurves {
  enum Column { intercept, slope, intercept_variance, covariance, slope_variance, columns };

  Eigen::MatrixXf table;  ///< One row for each task, indexed by `Column`.
  float centre = 0;       ///< The references' weighted mean score logit.
  /// The range of the references' score logits.
  float lowest = 0;
  float highest = 0;

  [[nodiscard]] Eigen::ArrayXf log_odds(float score_logit) const;
};

TaskCurves fit_task_curves(std::span<const CellLine> by_system, int tasks,
                           const Eigen::VectorXf& score_logits,
                           const Eigen::VectorXf& system_weights);

/// The chances of a pass on `tasks`. `score_logit` must lie within the references' range.
Eigen::ArrayXf chances_at(const TaskCurves& curves, std::span<const int> tasks, float score_logit);

/// The standard deviation of a pass or fail with each chance. The floor keeps one unexpected
/// outcome from giving a huge standardised residual.
inline Eigen::ArrayXf outcome_sd(const Eigen::ArrayXf& chances) {
  return (chances * (1 - chances)).max(0.02F).sqrt();
}

/// Moves each chance by `shifts` standard deviations, but at most 70% of the way to 0 or 1.
inline Eigen::ArrayXf shifted_chances(const Eigen::ArrayXf& chances, const Eigen::ArrayXf& shifts) {
  return (chances + outcome_sd(chances) * shifts).max(0.3F * chances).min(0.7F + 0.3F * chances);
}

/// Standardised residuals are clipped to plus or minus this, so that no one outcome dominates.
inline constexpr float residual_limit = 2;

/// Returns `by_system` with each score y replaced by (y - chance) / `outcome_sd`, clipped.
std::vector<CellLine> curve_residuals(std::span<const CellLine> by_system, const TaskCurves& curves,
                                      const Eigen::VectorXf& score_logits);

}  // namespace fewrun
