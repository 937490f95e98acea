#pragma once

#include <span>

#include "fewrun/runs.hpp"
#include "methods/curves/residual_factors.hpp"
#include "methods/curves/task_curves.hpp"

namespace fewrun {

/// How a system of a given score does on each task, as the references show it.
struct CurveModel {
  TaskCurves curves;
  ResidualFactors factors;
  Eigen::VectorXf scores;   ///< Of the references.
  Eigen::VectorXf weights;  ///< Of the references; see `independence_weights`.
  /// The share of one trial's surprise that stays in the task's score: 1 where one trial is the
  /// score, less where the score is a mean over trials.
  double persistence = 1;
  /// Outcome variance over that of a coin: 1 for pass or fail, less for partial credit.
  double dispersion = 1;
};

/// `scores` are the systems' scores on the whole benchmark. Needs at least one system.
CurveModel fit_curve_model(const OutcomeMatrix& outcomes, std::span<const double> scores);

/// The log odds of a score, kept finite at 0 and 1.
float standing_of(double score, int tasks);

/// Repeated trials of a task by one system are this alike, beyond what its score explains.
inline constexpr double trial_correlation = 0.5;

}  // namespace fewrun
