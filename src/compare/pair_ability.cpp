#include "compare/pair_ability.hpp"

#include <algorithm>
#include <cmath>

#include "math/distributions.hpp"

namespace fewrun {
namespace {

constexpr AbilityEstimate ability_prior{.ability = 0, .variance = 6};
constexpr double ability_gap_variance = 3;

/// The posterior mode, by Newton steps of bounded length.
AbilityEstimate ability_posterior(std::span<const TaskCurve> curves, std::span<const Cell> cells,
                                  const AbilityEstimate& prior) {
  AbilityEstimate estimate = prior;
  for (int round = 0; round < 40; ++round) {
    double gradient = (prior.ability - estimate.ability) / prior.variance;
    double information = 1 / prior.variance;
    for (const Cell& cell : cells) {
      const TaskCurve& curve = curves[cell.task];
      const double chance = chance_at(curve, estimate.ability);
      gradient += curve.slope * (cell.mean - chance);
      information += square(curve.slope) * chance * (1 - chance);
    }
    const double step = std::clamp(gradient / information, -0.5, 0.5);
    estimate = {estimate.ability + step, 1 / information};
    if (std::abs(step) < 1e-4) break;
  }
  return estimate;
}

}  // namespace

std::vector<TaskCurve> ability_curves(const Calibration& calibration) {
  std::vector<TaskCurve> curves = calibration.model->task_curves();
  for (const TaskSummary& task : std::span(calibration.tasks).subspan(curves.size())) {
    curves.push_back({logit(std::clamp(task.pass_rate.value_or(0.5), 0.02, 0.98))});
  }
  double mean_slope = 0;
  for (const TaskCurve& curve : curves) mean_slope += curve.slope / std::ssize(curves);
  for (TaskCurve& curve : curves) curve.slope = std::clamp(curve.slope / mean_slope, 0.1, 4.0);
  return curves;
}

double chance_at(const TaskCurve& curve, double ability) {
  return 0.01 + 0.98 * sigmoid(curve.intercept + curve.slope * ability);
}

PairAbilities estimate_pair_abilities(std::span<const TaskCurve> curves,
                                      std::span<const Cell> first, std::span<const Cell> second) {
  const auto fit_one = [&](std::span<const Cell> own, std::span<const Cell> other) {
    if (own.size() >= other.size()) return ability_posterior(curves, own, ability_prior);
    const AbilityEstimate rival = ability_posterior(curves, other, ability_prior);
    return ability_posterior(curves, own, {rival.ability, rival.variance + ability_gap_variance});
  };
  return {fit_one(first, second), fit_one(second, first)};
}

double separating_power(const TaskCurve& curve, const PairAbilities& abilities) {
  const auto& [first, second] = abilities;
  const double middle = (first.ability + second.ability) / 2;
  const double gap =
      std::sqrt(square(first.ability - second.ability) + first.variance + second.variance);
  const double high = chance_at(curve, middle + gap / 2);
  const double low = chance_at(curve, middle - gap / 2);
  return square(high - low) / (high * (1 - low) + low * (1 - high));
}

}  // namespace fewrun
