#include "compare/paired_difference.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "math/distributions.hpp"

namespace fewrun {
namespace {

/// The equally likely values of r, the share of tasks on which the outcomes are independent. On the
/// other tasks, the weaker system passes only if the stronger does.
constexpr std::array independent_shares{0.02, 0.1, 0.3, 0.6, 0.8, 1.0};
constexpr double gap_prior_scale = 1.2;
constexpr double widest_gap = 12;
constexpr int gap_steps = 32;
/// The relative error of the imputed sum: real pairs differ by more or less than the curves say.
constexpr double imputation_relative_sd = 0.2;
constexpr double band_shift_sd = 0.04;
/// A task is hard if its chance of a pass is below this, and easy if that of a failure is.
constexpr double band_edge = 0.2;

struct PairChances {
  double first;
  double second;

  [[nodiscard]] double win(double independent) const {
    return independent * first * (1 - second) + (1 - independent) * std::max(first - second, 0.0);
  }
  [[nodiscard]] double loss(double independent) const {
    return PairChances{second, first}.win(independent);
  }
  [[nodiscard]] double variance(double independent) const {
    return win(independent) + loss(independent) - square(first - second);
  }
};

/// One point of the grid posterior over the gap in ability.
struct GapPoint {
  double gap = 0;
  double weight = 0;
  double independent = 0;  ///< The posterior mean of r, given this gap.
};

class GapModel {
 public:
  GapModel(std::span<const TaskCurve> curves, std::span<const PairedScore> pairs,
           const PairAbilities& abilities)
      : curves_(curves), pairs_(pairs) {
    // A change of gap is split between the two abilities in proportion to their variances.
    const auto& [first, second] = abilities;
    first_share_ = first.variance / (first.variance + second.variance);
    pivot_ = (1 - first_share_) * first.ability + first_share_ * second.ability;
    middle_ = (first.ability + second.ability) / 2;
    // Fractional differences vary less than the wins and losses that they are counted as.
    double sizes = 1;
    double squares = 1;
    for (const PairedScore& pair : pairs) {
      sizes += std::abs(pair.difference);
      squares += square(pair.difference);
    }
    dispersion_ = squares / sizes;
  }

  [[nodiscard]] double dispersion() const { return dispersion_; }

  [[nodiscard]] PairChances chances(int task, double gap) const {
    return {chance_at(curves_[task], pivot_ + first_share_ * gap),
            chance_at(curves_[task], pivot_ - (1 - first_share_) * gap)};
  }

  [[nodiscard]] int band(int task) const {
    const double chance = chance_at(curves_[task], middle_);
    return chance < band_edge ? 0 : (chance <= 1 - band_edge ? 1 : 2);
  }

  /// The posterior over the gap, on a grid that is narrowed until over half of its points carry
  /// weight.
  [[nodiscard]] std::vector<GapPoint> posterior() const {
    std::vector<GapPoint> points = grid(-widest_gap, widest_gap);
    for (int round = 0; round < 5; ++round) {
      const double step = points[1].gap - points[0].gap;
      std::erase_if(points, [](const GapPoint& point) { return point.weight < 1e-5; });
      if (std::ssize(points) > gap_steps / 2) break;
      points = grid(points.front().gap - step, points.back().gap + step);
    }
    return points;
  }

 private:
  [[nodiscard]] std::vector<GapPoint> grid(double from, double to) const {
    std::vector<GapPoint> points;
    points.reserve(gap_steps + 1);
    for (int step = 0; step <= gap_steps; ++step) {
      points.push_back(point_with_log_weight(std::lerp(from, to, 1.0 * step / gap_steps)));
    }
    const double largest = std::ranges::max(points, {}, &GapPoint::weight).weight;
    double total = 0;
    for (GapPoint& point : points) total += point.weight = std::exp(point.weight - largest);
    for (GapPoint& point : points) point.weight /= total;
    return points;
  }

  [[nodiscard]] GapPoint point_with_log_weight(double gap) const {
    std::array<double, independent_shares.size()> log_likelihoods{};
    for (const PairedScore& pair : pairs_) {
      const PairChances both = chances(pair.task, gap);
      const double size = std::abs(pair.difference);
      for (std::size_t at = 0; at < log_likelihoods.size(); ++at) {
        const double win = both.win(independent_shares[at]);
        const double loss = both.loss(independent_shares[at]);
        if (size > 0) log_likelihoods[at] += size * std::log(pair.difference > 0 ? win : loss);
        if (size < 1) log_likelihoods[at] += (1 - size) * std::log(1 - win - loss);
      }
    }
    const double largest = std::ranges::max(log_likelihoods);
    double total = 0;
    double independent = 0;
    for (std::size_t at = 0; at < log_likelihoods.size(); ++at) {
      const double weight = std::exp((log_likelihoods[at] - largest) / dispersion_);
      total += weight;
      independent += weight * independent_shares[at];
    }
    return {gap, largest / dispersion_ + std::log(total) - std::abs(gap) / gap_prior_scale,
            independent / total};
  }

  std::span<const TaskCurve> curves_;
  std::span<const PairedScore> pairs_;
  double first_share_;  ///< The share of the gap by which the first ability lies above `pivot_`.
  double pivot_;        ///< The precision-weighted mean of the two abilities.
  double middle_;       ///< Their plain mean, at which tasks are put into bands.
  double dispersion_;
};

/// Moments of the summed difference given one gap, on the tasks that both ran and on the rest.
struct GapTotals {
  double expected_on_run = 0;
  double expected_on_rest = 0;
  double variance_on_rest = 0;
};

/// Sums over the hard, the middling or the easy tasks.
struct DifficultyBand {
  int run = 0;
  int rest = 0;
  double residual = 0;
  double squares = 1;  ///< Starts at 1, so that a few ties do not imply zero variance.
};

class DifferenceImputer {
 public:
  DifferenceImputer(const GapModel& model, std::span<const PairedScore> pairs, int tasks)
      : model_(model), pairs_(pairs) {
    std::vector<bool> is_run(tasks);
    for (const PairedScore& pair : pairs) is_run[pair.task] = true;
    for (int task = 0; task < tasks; ++task) {
      if (!is_run[task]) rest_.emplace_back(task, model.band(task));
    }
  }

  [[nodiscard]] GapTotals totals(const GapPoint& point) const {
    GapTotals totals;
    std::array<DifficultyBand, 3> bands{};
    for (const PairedScore& pair : pairs_) {
      const PairChances both = model_.chances(pair.task, point.gap);
      totals.expected_on_run += both.first - both.second;
      DifficultyBand& band = bands[model_.band(pair.task)];
      ++band.run;
      band.residual += pair.difference - (both.first - both.second);
      band.squares += square(pair.difference);
    }
    for (const auto& [task, band] : rest_) {
      const PairChances both = model_.chances(task, point.gap);
      totals.expected_on_rest += both.first - both.second;
      totals.variance_on_rest += model_.dispersion() * both.variance(point.independent);
      ++bands[band].rest;
    }
    totals.variance_on_rest += square(imputation_relative_sd * totals.expected_on_rest);
    for (const DifficultyBand& band : bands) {
      const double precision = 1 / square(band_shift_sd) + square(band.run) / band.squares;
      totals.expected_on_rest += band.rest * band.run * band.residual / band.squares / precision;
      totals.variance_on_rest += square(band.rest) / precision;
    }
    return totals;
  }

 private:
  const GapModel& model_;
  std::span<const PairedScore> pairs_;
  std::vector<std::pair<int, int>> rest_;  ///< Each task not run, with its band.
};

}  // namespace

void DifferencePosterior::add(double weight, double mean, double variance) {
  components_.push_back({weight, mean, std::sqrt(variance)});
}

double DifferencePosterior::mean() const {
  double total = 0;
  for (const Component& component : components_) total += component.weight * component.mean;
  return total;
}

double DifferencePosterior::chance_above(double value) const {
  double total = 0;
  for (const Component& component : components_) {
    total +=
        component.weight * normal_cdf((component.mean - value) / std::max(component.sd, 1e-13));
  }
  return std::clamp(total, 0.0, 1.0);
}

double DifferencePosterior::quantile(double probability) const {
  double low = -1;
  double high = 1;
  while (high - low > 1e-12) {
    const double middle = (low + high) / 2;
    (chance_above(middle) > 1 - probability ? low : high) = middle;
  }
  return (low + high) / 2;
}

PairedDifference estimate_difference(std::span<const TaskCurve> curves,
                                     std::span<const PairedScore> pairs,
                                     const PairAbilities& abilities) {
  const int tasks = static_cast<int>(curves.size());
  const GapModel model(curves, pairs, abilities);
  const DifferenceImputer imputer(model, pairs, tasks);
  const std::vector<GapPoint> points = model.posterior();

  double observed_sum = 0;
  double squares = 0;
  for (const PairedScore& pair : pairs) {
    observed_sum += pair.difference;
    squares += square(pair.difference);
  }
  std::vector<GapTotals> totals;
  double total_weight = 0;
  for (const GapPoint& point : points) total_weight += point.weight;
  double mean_on_run = 0;
  double square_on_run = 0;
  for (const GapPoint& point : points) {
    const double on_run = totals.emplace_back(imputer.totals(point)).expected_on_run;
    mean_on_run += point.weight / total_weight * on_run;
    square_on_run += point.weight / total_weight * square(on_run);
  }
  // The sum over the observed tasks must be at least as uncertain as in a plain paired test.
  // `trial_variance` is the part of that variance which uncertainty about the gap does not supply.
  const double plain_variance =
      1 + squares - square(observed_sum) / std::max<double>(pairs.size(), 1);
  const double trial_variance =
      std::max(plain_variance - (square_on_run - square(mean_on_run)), 0.25);

  PairedDifference difference;
  for (std::size_t at = 0; at < points.size(); ++at) {
    const auto& [on_run, on_rest, variance] = totals[at];
    const double weight = points[at].weight / total_weight;
    difference.this_pass.add(weight, (observed_sum + on_rest) / tasks, variance / square(tasks));
    difference.over_trials.add(weight, (observed_sum + on_run - mean_on_run + on_rest) / tasks,
                               (variance + trial_variance) / square(tasks));
  }
  return difference;
}

}  // namespace fewrun
