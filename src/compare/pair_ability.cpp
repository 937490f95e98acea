#include "compare/pair_ability.hpp"

#include <algorithm>
#include <cmath>

#include "math/distributions.hpp"

namespace fewrun {
namespace {

constexpr Standing unknown_standing{.ability = 0, .variance = 6};
constexpr double variance_between_rivals = 3;

/// The posterior mode, by Newton steps of bounded length.
Standing standing_from(std::span<const TaskCurve> curves, std::span<const Cell> cells,
                       const Standing& prior) {
  Standing standing = prior;
  for (int round = 0; round < 40; ++round) {
    double gradient = (prior.ability - standing.ability) / prior.variance;
    double information = 1 / prior.variance;
    for (const Cell& cell : cells) {
      const TaskCurve& curve = curves[cell.task];
      const double chance = curve.chance(standing.ability);
      gradient += curve.slope * (cell.mean - chance);
      information += square(curve.slope) * chance * (1 - chance);
    }
    const double step = std::clamp(gradient / information, -0.5, 0.5);
    standing = {standing.ability + step, 1 / information};
    if (std::abs(step) < 1e-4) break;
  }
  return standing;
}

}  // namespace

double TaskCurve::chance(double ability) const {
  return 0.01 + 0.98 * sigmoid(intercept + slope * ability);
}

PairStanding place_pair(std::span<const TaskCurve> curves, std::span<const Cell> first,
                        std::span<const Cell> second) {
  const auto place = [&](std::span<const Cell> own, std::span<const Cell> other) {
    if (own.size() >= other.size()) return standing_from(curves, own, unknown_standing);
    const Standing rival = standing_from(curves, other, unknown_standing);
    return standing_from(curves, own, {rival.ability, rival.variance + variance_between_rivals});
  };
  return {place(first, second), place(second, first)};
}

double separating_power(const TaskCurve& curve, const PairStanding& standing) {
  const auto& [first, second] = standing;
  const double middle = (first.ability + second.ability) / 2;
  const double gap =
      std::sqrt(square(first.ability - second.ability) + first.variance + second.variance);
  const double high = curve.chance(middle + gap / 2);
  const double low = curve.chance(middle - gap / 2);
  return square(high - low) / (high * (1 - low) + low * (1 - high));
}

}  // namespace fewrun
