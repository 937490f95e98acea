#include "methods/curves/curve_model.hpp"

#include <algorithm>
#include <cmath>

#include "math/distributions.hpp"
#include "math/sampling.hpp"
#include "methods/curves/near_copies.hpp"

namespace fewrun {
namespace {

/// The sums of curve_model.hpp.
struct NoiseSums {
  double between_cells = 1e-9;
  double within_cells = 0;
  double partial_credit = 0;
  double between_trials = 0;
  double of_repeated_cells = 1e-9;
  double cells = 0;
};

NoiseSums sum_noise(const OutcomeMatrix& outcomes, const TaskCurves& curves,
                    std::span<const CellLine> by_system, const Eigen::VectorXf& score_logits) {
  NoiseSums sums;
  for (int system = 0; system < outcomes.systems(); ++system) {
    const Eigen::ArrayXf chances = curves.chances(score_logits[system], by_system[system].others);
    const Outcome* trial = outcomes.outcomes(system).data();
    int place = 0;
    for (const Cell& cell : outcomes.cells(system)) {
      const double between = square(cell.mean - chances[place++]);
      double within = 0;
      for (const Outcome* end = trial + cell.trials; trial != end; ++trial) {
        within += square(trial->score - cell.mean) / cell.trials;
        sums.partial_credit += trial->score * (1 - trial->score) / cell.trials;
      }
      sums.between_cells += between;
      sums.within_cells += within;
      ++sums.cells;
      if (cell.trials == 1) continue;
      sums.between_trials += within * cell.trials / (cell.trials - 1);
      sums.of_repeated_cells += between + within;
    }
  }
  return sums;
}

void describe_noise(const OutcomeMatrix& outcomes, const NoiseSums& sums,
                    const FitConstants& constants, CurveModel& model) {
  const double variance = sums.between_cells + sums.within_cells;
  model.dispersion =
      std::max(variance / (variance + sums.partial_credit), constants.least_dispersion);
  if (!has_repeated_trials(outcomes)) return;
  model.persistence = std::max(sums.between_cells / variance, constants.least_persistence);
  model.usual_trials = std::max(static_cast<int>(std::lround(outcomes.runs() / sums.cells)), 2);
  if (sums.partial_credit > 0) return;
  model.repeatability = std::clamp(1 - sums.between_trials / sums.of_repeated_cells, 0.001, 0.999);
}

}  // namespace

float logit_of_score(double score, int tasks) { return logit((score * tasks + 1) / (tasks + 2)); }

CurveModel fit_curve_model(const OutcomeMatrix& outcomes, std::span<const double> scores,
                           const FitConstants& constants) {
  const int tasks = outcomes.tasks();
  CurveModel model;
  model.scores = Eigen::Map<const Eigen::VectorXd>(scores.data(), std::ssize(scores)).cast<float>();
  const Eigen::VectorXf score_logits =
      model.scores.unaryExpr([&](float score) { return logit_of_score(score, tasks); });
  const std::vector<CellLine> by_system = lines_by_system(outcomes, constants.trial_correlation);

  const auto fit_weighted = [&](const Eigen::VectorXf& weights) {
    model.weights = weights;
    model.curves = fit_task_curves(by_system, tasks, score_logits, weights, constants);
    return curve_residuals(by_system, model.curves, score_logits, constants);
  };
  std::vector<CellLine> residuals = fit_weighted(Eigen::VectorXf::Ones(score_logits.size()));
  // Copies dominate the first fit, which makes the other references' residuals correlate too. So
  // the weights are found again for as long as they change much.
  for (int round = 0; round < 3; ++round) {
    const Eigen::VectorXf weights =
        independence_weights(residuals, tasks, score_logits, constants.copy_threshold);
    const bool changed_much = (weights - model.weights).lpNorm<1>() > 0.3 * model.weights.sum();
    residuals.clear();
    residuals = fit_weighted(weights);
    if (!changed_much) break;
  }
  model.factors = fit_residual_factors(residuals, tasks, model.weights, constants);
  describe_noise(outcomes, sum_noise(outcomes, model.curves, by_system, score_logits), constants,
                 model);
  return model;
}

}  // namespace fewrun
