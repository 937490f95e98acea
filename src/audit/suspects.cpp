#include "audit/suspects.hpp"

#include <fmt/format.h>

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <ranges>

#include "fewrun/parallel.hpp"
#include "math/distributions.hpp"

namespace fewrun {
namespace {

using Cause = SuspectTask::Cause;

/// The prior odds of each fault against a sound task.
constexpr double fault_odds = 0.03;
/// The odds at which a fault is named.
constexpr double least_odds = 0.5;
/// With fewer systems, a run of failures or passes is too often luck.
constexpr int fewest_systems = 8;

struct Chance {
  double value = 0;
  double weight = 0;
};
/// A sound task's slope, as a multiple of its curve's.
constexpr std::array<Chance, 4> slope_prior{{{0.3, 0.1}, {0.7, 0.35}, {1.1, 0.35}, {1.8, 0.2}}};
/// The chances of a pass under each fault, in the order of `Cause`.
constexpr std::array<std::array<Chance, 3>, 3> fault_priors{
    {{{{0.001, 0.8}, {0.02, 0.15}, {0.05, 0.05}}},
     {{{0.999, 0.6}, {0.97, 0.25}, {0.92, 0.15}}},
     {{{0.4, 0.1}, {0.5, 0.8}, {0.6, 0.1}}}}};

Eigen::ArrayXd shift_grid() { return Eigen::ArrayXd::LinSpaced(65, -8, 8); }

/// One task's likelihoods, each divided by the same amount.
struct TaskAccounts {
  Eigen::ArrayXd by_shift;  ///< If it is sound.
  std::array<double, 3> by_fault{};
  double curve_variance = 0;

  TaskAccounts() = default;

  explicit TaskAccounts(const DriftEvidence& task)
      : by_shift(Eigen::ArrayXd::Zero(shift_grid().size())) {
    const auto count = std::ssize(task.observed);
    const Eigen::ArrayXd scores = Eigen::ArrayXd::Map(task.observed.data(), count);
    const Eigen::ArrayXd expected =
        Eigen::ArrayXd::Map(task.expected.data(), count).max(0.01).min(0.99);
    const Eigen::ArrayXd log_odds = (expected / (1 - expected)).log();
    const auto log_chance_at = [&](double chance) {
      return scores.sum() * std::log(chance) + (1 - scores).sum() * std::log1p(-chance);
    };
    const double scale = log_chance_at(std::clamp(scores.mean(), 0.001, 0.999));
    for (const auto& [slope, weight] : slope_prior) {
      const Eigen::ArrayXd curve = log_odds.mean() + slope * (log_odds - log_odds.mean());
      by_shift += weight * shift_grid().unaryExpr([&](double shift) {
        return std::exp(std::min(
            (scores * (curve + shift) - (curve + shift).exp().log1p()).sum() - scale, 600.0));
      });
    }
    for (auto [likelihood, prior] : std::views::zip(by_fault, fault_priors)) {
      for (const auto& [chance, weight] : prior)
        likelihood += weight * std::exp(log_chance_at(chance) - scale);
    }
    curve_variance = 1 / (task.references * task.reference_rate * (1 - task.reference_rate) + 0.5);
  }

  [[nodiscard]] double if_sound(double centre, double width) const {
    const Eigen::ArrayXd prior =
        (1 + (shift_grid() - centre).square() / (5 * (square(width) + curve_variance)))
            .cube()
            .inverse();
    return (prior * by_shift).sum() / prior.sum();
  }

  [[nodiscard]] double evidence(double centre, double width) const {
    return if_sound(centre, width) + fault_odds * std::reduce(by_fault.begin(), by_fault.end());
  }
};

/// The centre and the width of the sound tasks' shifts.
std::pair<double, double> usual_shift(std::span<const TaskAccounts> accounts) {
  const auto fit = [&](double centre, double width) {
    double total = 0;
    for (const TaskAccounts& task : accounts) total += std::log(task.evidence(centre, width));
    return total;
  };
  constexpr std::array centres{0.0, -0.25, 0.25, -0.5, 0.5, -1.0, 1.0};
  constexpr std::array widths{0.15, 0.3, 0.45, 0.6, 0.8, 1.0, 1.3, 1.7, 2.2};
  const double centre =
      std::ranges::max(centres, {}, [&](double tried) { return fit(tried, 0.8); });
  return {centre, std::ranges::max(widths, {}, [&](double tried) { return fit(centre, tried); })};
}

/// The mean scores of the weaker and of the stronger half of the systems.
std::array<double, 2> by_halves(std::span<const double> scores, std::span<const double> abilities) {
  std::vector<int> order(scores.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int system) { return abilities[system]; });
  const Eigen::ArrayXd sorted = Eigen::ArrayXd::Map(scores.data(), std::ssize(scores))(order);
  return {sorted.head(sorted.size() / 2).mean(),
          sorted.tail(sorted.size() - sorted.size() / 2).mean()};
}

std::string reason_for(const SuspectTask& task, long systems, const std::array<double, 2>& halves) {
  if (task.cause == Cause::saturated)
    return fmt::format("the best {} of {} systems all pass", systems - systems / 2, systems);
  const std::string reason = fmt::format("{} systems score {:.0f}%, where {:.0f}% was expected",
                                         systems, 100 * task.observed, 100 * task.expected);
  return task.cause != Cause::random
             ? reason
             : fmt::format("{}; the weaker half {:.0f}% and the stronger {:.0f}%", reason,
                           100 * halves[0], 100 * halves[1]);
}

}  // namespace

std::string_view cause_name(Cause cause) {
  constexpr std::array<std::string_view, 4> names{"broken", "leaked", "random", "saturated"};
  return names[static_cast<int>(cause)];
}

std::vector<SuspectTask> suspect_tasks(std::span<const DriftEvidence> evidence,
                                       std::span<const std::vector<double>> abilities,
                                       std::span<const DriftedTask> names) {
  std::vector<int> tasks;
  for (int task = 0; task < std::ssize(evidence); ++task) {
    if (std::ssize(evidence[task].observed) >= fewest_systems) tasks.push_back(task);
  }
  std::vector<TaskAccounts> accounts(tasks.size());
  parallel_for(static_cast<int>(tasks.size()),
               [&](int at) { accounts[at] = TaskAccounts(evidence[tasks[at]]); });
  const auto [centre, width] = usual_shift(accounts);

  std::vector<std::pair<double, SuspectTask>> found;
  for (const auto& [task, account] : std::views::zip(tasks, accounts)) {
    const auto& [rate, references, expected, observed] = evidence[task];
    const auto systems = std::ssize(observed);
    SuspectTask suspect{.task = names[task].task,
                        .cause = static_cast<Cause>(std::ranges::max_element(account.by_fault) -
                                                    account.by_fault.begin()),
                        .expected = std::reduce(expected.begin(), expected.end()) / systems,
                        .observed = std::reduce(observed.begin(), observed.end()) / systems};
    const double odds =
        fault_odds * std::ranges::max(account.by_fault) / account.if_sound(centre, width);
    const std::array<double, 2> halves = by_halves(observed, abilities[task]);
    if (odds < least_odds) {
      if (halves[1] < 0.995) continue;
      suspect.cause = Cause::saturated;
    }
    suspect.reason = reason_for(suspect, systems, halves);
    found.emplace_back(suspect.cause == Cause::saturated ? suspect.observed : odds,
                       std::move(suspect));
  }
  std::ranges::stable_sort(found, {},
                           [](const auto& one) { return std::pair(one.second.cause, -one.first); });
  return {std::from_range, found | std::views::values};
}

}  // namespace fewrun
