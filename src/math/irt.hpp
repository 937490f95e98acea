#pragma once

#include <Eigen/Core>
#include <span>
#include <vector>

#include "core/task_groups.hpp"
#include "fewrun/runs.hpp"

// The two-parameter logistic model: P(pass) = sigmoid(slope * (ability - difficulty)).
//
// The fit is the posterior mode under normal priors on ability, difficulty and log slope. The
// priors keep tasks that all or none passed finite, and positive slopes keep the scale from
// flipping. A fractional score counts as that share of a pass, and an absent cell counts for
// nothing.

namespace fewrun {

/// The defaults are those of Johnson and Helm's recipe.
struct IrtOptions {
  double difficulty_variance = 1;
  double log_slope_variance = 0.1;
  double tolerance = 1e-4;  ///< On the largest change of a parameter in one round.
  int max_rounds = 300;
};

struct IrtFit {
  Eigen::VectorXf ability;     ///< By system.
  Eigen::VectorXf difficulty;  ///< By task.
  Eigen::VectorXf slope;       ///< By task.
  int rounds = 0;
  bool converged = false;

  /// Each task's chance of a pass at this ability.
  [[nodiscard]] Eigen::VectorXf chances(float at_ability) const;
};

IrtFit fit_irt(const OutcomeMatrix& outcomes, const IrtOptions& options = {});

/// The negative log posterior that `fit_irt` minimises, up to a constant.
double irt_loss(const OutcomeMatrix& outcomes, const IrtFit& fit, const IrtOptions& options = {});

/// Each system's score on all tasks, with the model's chances in place of the tasks it did not run.
/// On a task that no system ran, a system is taken to score as on the rest of the task's group.
std::vector<double> completed_scores(const OutcomeMatrix& outcomes, const IrtFit& fit,
                                     std::span<const TaskGroup> groups = {});

/// As above, but fits its own model, with a weak prior on difficulty, and only if a cell is absent.
std::vector<double> completed_scores(const OutcomeMatrix& outcomes,
                                     std::span<const TaskGroup> groups = {});
std::vector<double> completed_scores(const References& references);

/// The mean of a row over all tasks, with `group_means` in place of those not `known`.
double completed_mean(Eigen::VectorXf row, const std::vector<bool>& known,
                      std::span<const TaskGroup> groups);

/// score = sigmoid(gain * ability + offset).
struct ScoreLink {
  double gain = 1;
  double offset = 0;
};

/// Fits the link by least squares.
ScoreLink fit_link(const Eigen::VectorXf& abilities, std::span<const double> scores);

}  // namespace fewrun
