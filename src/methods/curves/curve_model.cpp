#include "methods/curves/curve_model.hpp"

#include <algorithm>

#include "math/distributions.hpp"
#include "math/sampling.hpp"
#include "methods/curves/near_copies.hpp"

namespace fewrun {
namespace {

/// Sets the model's `persistence` and `dispersion`.
void measure_noise(const OutcomeMatrix& outcomes, std::span<const CellLine> by_system,
                   const Eigen::VectorXf& score_logits, CurveModel& model) {
  double between_cells = 1e-9;
  double within_cells = 0;
  double partial_credit = 0;
  for (int system = 0; system < outcomes.systems(); ++system) {
    const Eigen::ArrayXf chances =
        chances_at(model.curves, by_system[system].others, score_logits[system]);
    const Outcome* trial = outcomes.outcomes(system).data();
    int place = 0;
    for (const Cell& cell : outcomes.cells(system)) {
      between_cells += square(cell.mean - chances[place++]);
      for (const Outcome* end = trial + cell.trials; trial != end; ++trial) {
        within_cells += square(trial->score - cell.mean) / cell.trials;
        partial_credit += trial->score * (1 - trial->score) / cell.trials;
      }
    }
  }
  const double variance = between_cells + within_cells;
  if (has_repeated_trials(outcomes)) model.persistence = std::max(between_cells / variance, 0.1);
  model.dispersion = std::max(variance / (variance + partial_credit), 0.2);
}

}  // namespace

float logit_of_score(double score, int tasks) { return logit((score * tasks + 1) / (tasks + 2)); }

CurveModel fit_curve_model(const OutcomeMatrix& outcomes, std::span<const double> scores) {
  const int tasks = outcomes.tasks();
  CurveModel model;
  model.scores = Eigen::Map<const Eigen::VectorXd>(scores.data(), std::ssize(scores)).cast<float>();
  const Eigen::VectorXf score_logits =
      model.scores.unaryExpr([&](float score) { return logit_of_score(score, tasks); });
  const std::vector<CellLine> by_system = lines_by_system(outcomes, trial_correlation);

  const auto reweigh = [&] {
    model.weights = independence_weights(curve_residuals(by_system, model.curves, score_logits),
                                         tasks, score_logits);
    model.curves = fit_task_curves(by_system, tasks, score_logits, model.weights);
  };
  // The first fit serves only to find the near-copies, which the next then discounts.
  model.curves =
      fit_task_curves(by_system, tasks, score_logits, Eigen::VectorXf::Ones(score_logits.size()));
  reweigh();
  // If most references are copies, they dominated the first fit, which made the other references'
  // residuals correlate. Further rounds undo that.
  for (int round = 0; round < 2 && 2 * model.weights.sum() < outcomes.systems(); ++round) reweigh();
  model.factors = fit_residual_factors(curve_residuals(by_system, model.curves, score_logits),
                                       tasks, model.weights);
  measure_noise(outcomes, by_system, score_logits, model);
  return model;
}

}  // namespace fewrun
