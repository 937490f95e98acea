#include "estimation/allocation.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "math/distributions.hpp"

namespace fewrun {
namespace {

/// By how much one more task of each benchmark would lower the mean's variance, per dollar.
std::vector<double> gains_for_mean(const Suite& suite, std::span<const Progression> progressions) {
  const std::vector<double> shares = suite.shares();
  std::vector<ErrorSize> errors;
  double dearest = 0;
  for (const Progression& one : progressions) {
    errors.push_back(one.after(0));
    dearest = std::max(dearest, one.cost);
  }
  const double variance = square(error_of_mean(shares, errors));
  std::vector<double> gains;
  for (auto [one, error] : std::views::zip(progressions, errors)) {
    const ErrorSize now = std::exchange(error, one.after(1));
    const double cost = one.cost > 0 ? one.cost : dearest > 0 ? dearest : 1;
    gains.push_back((variance - square(error_of_mean(shares, errors))) / cost);
    error = now;
  }
  return gains;
}

}  // namespace

ErrorSize Progression::after(int more) const {
  const double known = tasks_run + suite_constants.prior_tasks;
  const int added = pending + more;
  const double left = std::max(1 - added / std::max<double>(tasks - tasks_run, 1), 0.0);
  return {half_width.doubt * std::sqrt(left * known / (known + added)), half_width.luck};
}

Progression progression_of(const Session& session, const SuiteBenchmark& benchmark,
                           double half_width, double level) {
  const double z = two_sided_z(level);
  Progression made{.tasks_run = session.tasks_run(),
                   .pending = static_cast<int>(session.pending().size()),
                   .tasks = static_cast<int>(session.calibration().tasks.size())};
  const bool is_blind = session.options().guarantee;
  if (is_blind) {
    made.pending += std::exchange(made.tasks_run, 0);
    made.half_width = {z / 2 / std::sqrt(suite_constants.prior_tasks)};
  } else {
    made.half_width = ErrorSize::of(half_width, z * session.rerun_noise().sd);
  }
  if (!session.options().per_dollar) return made;
  const std::vector<double> costs =
      is_blind ? session.calibration().task_costs() : expected_costs(session);
  made.cost = costs.empty() ? benchmark.cost_per_task.value_or(0)
                            : std::reduce(costs.begin(), costs.end()) / std::ssize(costs);
  return made;
}

std::vector<int> by_priority(const Suite& suite, std::span<const Progression> progressions) {
  std::vector<double> merits;
  if (suite.aim == Aim::mean) {
    merits = gains_for_mean(suite, progressions);
  } else {
    for (const Progression& one : progressions)
      merits.push_back(std::hypot(one.after(0).doubt, one.half_width.luck));
  }
  std::vector<int> order(progressions.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](int at) {
    return std::pair(progressions[at].tasks_run + progressions[at].pending == 0, merits[at]);
  });
  return order;
}

}  // namespace fewrun
