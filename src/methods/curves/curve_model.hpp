#pragma once

#include <span>

#include "fewrun/runs.hpp"
#include "methods/curves/residual_factors.hpp"
#include "methods/curves/task_curves.hpp"

// The default method's model of outcomes. A system with score logit x and factor scores f scores
//
//   y_t = p_t(x) + sd_t(x) (L_t . f + e_t),  f ~ N(0, I)
//
// on task t. Here p_t is the task's curve (task_curves.hpp), sd_t is about sqrt(p_t (1 - p_t)), L_t
// holds its loadings (residual_factors.hpp), and the noise e_t is independent between tasks. The
// fit weights the references so that near-copies count once (near_copies.hpp).
//
// Two ratios describe the noise. Summing over the references' cells, let B be the squared distance
// of a cell's mean from its curve, W the variance of its trials, and C their mean of y (1 - y):
//
//   persistence = B / (B + W), or 1 without repeated trials
//   dispersion  = (B + W) / (B + W + C)
//
// The model assumes that a target finds the same tasks hard as references of its score did. It
// misleads for a target that does not, such as one tuned on the tasks that it is run on.

namespace fewrun {

struct CurveModel {
  TaskCurves curves;
  ResidualFactors factors;
  Eigen::VectorXf scores;   ///< Of the references.
  Eigen::VectorXf weights;  ///< Of the references; see `independence_weights`.
  /// The share of one trial's residual that carries over to the task's true score. It is 1 where
  /// one trial is the score, and less where the score is a mean over trials.
  double persistence = 1;
  /// Outcome variance over Bernoulli variance: 1 for pass or fail, less for partial credit.
  double dispersion = 1;
};

/// `scores` are the systems' scores on the whole benchmark. Needs at least one system.
CurveModel fit_curve_model(const OutcomeMatrix& outcomes, std::span<const double> scores);

/// The logit of a score, after adding one pass and one failure to keep it finite at 0 and 1.
float logit_of_score(double score, int tasks);

/// The assumed correlation between one system's trials of one task, given the system's score.
inline constexpr double trial_correlation = 0.5;

}  // namespace fewrun
