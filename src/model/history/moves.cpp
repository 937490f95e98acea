#include "model/history/moves.hpp"

#include <array>
#include <cmath>

#include "math/distributions.hpp"
#include "model/constants.hpp"

namespace fewrun {
namespace {

constexpr float log_odds_step = 0.5;
constexpr std::array<double, Moves::rungs> move_strengths{0.15, 0.3, 0.5, 0.8, 1.2, 1.8, 2.8, 4.5};

using MoveKernel = Eigen::Matrix<float, chance_points, chance_points>;
using MoveKernels = Eigen::Matrix<float, Eigen::Dynamic, chance_points>;

constexpr double log_odds_at(int point) {
  return log_odds_step * (point - (chance_points - 1) / 2.0);
}

/// Whatever lies beyond the grid goes to its ends.
ChanceWeights on_grid(const auto& density) {
  constexpr int beyond = 30;
  ChanceWeights weights = ChanceWeights::Zero();
  for (int point = -beyond; point < chance_points + beyond; ++point)
    weights[std::clamp(point, 0, chance_points - 1)] +=
        static_cast<float>(density(log_odds_at(point)));
  return weights / weights.sum();
}

// The grid's ends stand for all that lies beyond them, which a small shift hardly moves.
constexpr double start_at(int point) {
  return log_odds_at(point) * (point == 0 || point == chance_points - 1 ? 1.5 : 1);
}

MoveKernel even_kernel(double strength) {
  const double turned = -std::expm1(-history_constants.turning * std::abs(strength));
  MoveKernel kernel = MoveKernel::Zero();
  for (int from = 0; from < chance_points; ++from) {
    const double shifted = sigmoid(start_at(from) + history_constants.even_shift * strength);
    const double place =
        std::clamp(logit(std::lerp(shifted, strength < 0 ? 0 : 1, turned)) / log_odds_step +
                       (chance_points - 1) / 2.0,
                   0.0, chance_points - 1.001);
    const int below = static_cast<int>(place);
    kernel.col(from).segment<2>(below) << static_cast<float>(below + 1 - place),
        static_cast<float>(place - below);
  }
  return kernel;
}

MoveKernel uneven_kernel(double strength) {
  const double variance = std::max(square(history_constants.scatter) * std::abs(strength), 0.07);
  const auto broken =
      static_cast<float>(-std::expm1(-history_constants.breakage * std::abs(strength)));
  MoveKernel kernel;
  for (int from = 0; from < chance_points; ++from) {
    const ChanceWeights shifted = on_grid([&](double to) {
      return std::exp(-square(to - start_at(from) - strength) / (2 * variance));
    });
    ChanceWeights outright = chance_prior(strength < 0 ? 0.25 : 0.75);
    // Breaking never helps a task, nor mending harms one.
    auto beyond = strength < 0 ? outright.tail(chance_points - from) : outright.head(from + 1);
    const float kept = beyond.sum();
    beyond.setZero();
    outright[from] = kept;
    kernel.col(from) = (1 - broken) * shifted + broken * outright;
  }
  return kernel;
}

/// One below another.
const MoveKernels& move_kernels() {
  static const MoveKernels all = [] {
    MoveKernels made = MoveKernels::Zero(Eigen::Index{Moves::count} * chance_points, chance_points);
    const auto kernel = [&](Eigen::Index move) {
      return made.middleRows<chance_points>(move * chance_points);
    };
    kernel(0).setIdentity();
    for (int rung = 0; rung < Moves::rungs; ++rung) {
      for (const Side side : {Side::down, Side::up}) {
        const double strength = static_cast<int>(side) * move_strengths[rung];
        kernel(Moves::of(side, MoveKind::uneven, rung)) = uneven_kernel(strength);
        kernel(Moves::of(side, MoveKind::even, rung)) = even_kernel(strength);
      }
    }
    kernel(Moves::outage).row(0).setOnes();
    return made;
  }();
  return all;
}

Moves::Values on_ladder(Side side, const std::array<double, Moves::rungs>& weights) {
  Moves::Values prior = Moves::Values::Zero();
  for (const MoveKind kind : move_kinds)
    prior.segment<Moves::rungs>(Moves::of(side, kind, 0)) =
        Eigen::Array<double, Moves::rungs, 1>::Map(weights.data());
  return prior / prior.sum();
}

Moves::Values either_way(double chance, const std::array<double, Moves::rungs>& weights) {
  Moves::Values prior =
      chance / 2 * (on_ladder(Side::down, weights) + on_ladder(Side::up, weights));
  prior[0] = 1 - chance;
  return prior;
}

}  // namespace

const ChanceWeights& chance_grid() {
  static const ChanceWeights grid = ChanceWeights::NullaryExpr([](Eigen::Index point) {
    return static_cast<float>(sigmoid(log_odds_at(static_cast<int>(point))));
  });
  return grid;
}

ChanceWeights chance_prior(double expected, double concentration) {
  const double passes = concentration * std::clamp(expected, 0.01, 0.99);
  const double failures = concentration - passes;
  ChanceWeights weights = (static_cast<float>(passes) * chance_grid().array().log() +
                           static_cast<float>(failures) * (1 - chance_grid().array()).log())
                              .exp();
  // Beyond the grid, the density falls geometrically.
  weights[0] /= static_cast<float>(-std::expm1(-passes * log_odds_step));
  weights[chance_points - 1] /= static_cast<float>(-std::expm1(-failures * log_odds_step));
  return weights / weights.sum();
}

Eigen::Matrix<float, chance_points, Moves::count> Moves::apply(const ChanceWeights& weights) {
  return (move_kernels() * weights).reshaped(chance_points, count);
}

const Eigen::Matrix<float, Moves::count, chance_points>& Moves::expected_chances() {
  static const auto all = [] {
    Eigen::Matrix<float, count, chance_points> made;
    for (int from = 0; from < chance_points; ++from)
      made.col(from) = apply(ChanceWeights::Unit(from)).transpose() * chance_grid();
    return made;
  }();
  return all;
}

MoveKernel Moves::mixed(const Values& shares) {
  MoveKernel kernel = MoveKernel::Zero();
  for (Eigen::Index move = 0; move < count; ++move)
    kernel += static_cast<float>(shares[move]) *
              move_kernels().middleRows<chance_points>(move * chance_points);
  return kernel;
}

Moves::Values Moves::either_side(Values shares) {
  auto down = shares.segment<2 * rungs>(of(Side::down, MoveKind::uneven, 0));
  auto up = shares.segment<2 * rungs>(of(Side::up, MoveKind::uneven, 0));
  up = down = (down + up) / 2;
  return shares;
}

Moves::Values Moves::unchanged(double runs) {
  const HistoryConstants& usual = history_constants;
  const double doubt =
      std::clamp(usual.level_doubt / std::sqrt(runs + 1), usual.least_doubt, usual.most_doubt);
  Values prior = none();
  for (int rung = 0; rung < rungs; ++rung)
    prior[of(Side::down, MoveKind::uneven, rung)] = prior[of(Side::up, MoveKind::uneven, rung)] =
        std::exp(-move_strengths[rung] / doubt);
  return prior / prior.sum();
}

Moves::Values Moves::changed(Side side) {
  Values prior = on_ladder(side, {0, 1, 3, 4, 3, 1.5, 0.7, 0.3});
  if (side == Side::down) prior[outage] = history_constants.outage;
  return prior / prior.sum();
}

Moves::Values Moves::daily() {
  Values prior = either_way(history_constants.daily_move, {8, 5, 3, 2, 1, 0.5, 0.3, 0.2});
  prior[outage] = history_constants.outage;
  return prior / prior.sum();
}

Moves::Values Moves::first() { return either_way(0.9, {1, 1, 1, 1, 1, 1, 1, 1}); }

}  // namespace fewrun
