#include "watch/task_records.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

namespace fewrun {
namespace {

/// Unset if the run has no score, or its task has left the list.
std::optional<int> scored_task(const Calibration& calibration, const Run& run) {
  return run.score ? calibration.match_task(run.task) : std::nullopt;
}

struct FlipRecord {
  std::vector<double> at_this_level;
  bool is_flaky = false;
  int runs = 0;
  double total = 0;

  /// A task that went one way twice and then the other way twice has changed, and is not flaky.
  void close_level() {
    std::vector<long> streaks;
    for (const auto streak : at_this_level | std::views::chunk_by([](double one, double next) {
                               return std::abs(one - next) < 0.5;
                             }))
      streaks.push_back(std::ranges::distance(streak));
    is_flaky |= streaks.size() > 2 || (streaks.size() == 2 && std::ranges::min(streaks) == 1);
    at_this_level.clear();
  }
};

}  // namespace

DayRuns scores_by_task(const Calibration& calibration, std::span<const Run> runs) {
  DayRuns by_task;
  for (const Run& run : runs) {
    if (const std::optional<int> task = scored_task(calibration, run))
      by_task.try_emplace(*task, *task).first->second.add(*run.score);
  }
  return by_task;
}

std::vector<FlakyTask> flaky_tasks(const Calibration& calibration,
                                   std::span<const StoredDay> days) {
  constexpr std::size_t most_days = 60;
  std::vector<FlipRecord> records(calibration.tasks.size());
  DayVerdict level = DayVerdict::steady;
  for (const StoredDay& day : days.last(std::min(days.size(), most_days))) {
    const DayVerdict own =
        is_change(day.summary.verdict) ? day.summary.verdict : DayVerdict::steady;
    if (own != level) std::ranges::for_each(records, &FlipRecord::close_level);
    level = day.summary.is_accepted ? DayVerdict::steady : own;
    for (const Run& run : day.runs) {
      const std::optional<int> task = scored_task(calibration, run);
      if (!task) continue;
      records[*task].at_this_level.push_back(*run.score);
      records[*task].total += *run.score;
      ++records[*task].runs;
    }
  }
  std::vector<FlakyTask> flaky;
  for (auto [task, record] : std::views::zip(calibration.tasks, records)) {
    record.close_level();
    if (record.is_flaky) flaky.emplace_back(task.id, record.runs, record.total / record.runs);
  }
  std::ranges::stable_sort(flaky, {},
                           [](const FlakyTask& one) { return std::abs(one.mean - 0.5); });
  return flaky;
}

std::optional<double> cost_of_pass(const Calibration& calibration, std::span<const StoredDay> days,
                                   std::span<const Run> today) {
  std::map<int, double> costs;
  const auto add = [&](std::span<const Run> runs) {
    for (const Run& run : runs) {
      if (const auto task = scored_task(calibration, run); task && run.cost_usd)
        costs.try_emplace(*task, *run.cost_usd);
    }
  };
  add(today);
  for (const StoredDay& day : days | std::views::reverse) {
    if (costs.size() < calibration.tasks.size()) add(day.runs);
  }
  if (costs.empty()) return std::nullopt;
  return std::ranges::fold_left(costs | std::views::values, 0.0, std::plus()) *
         std::ssize(calibration.tasks) / std::ssize(costs);
}

std::vector<Run> first_runs(std::span<const Run> runs) {
  std::set<std::string_view> seen;
  std::vector<Run> first;
  for (const Run& run : runs) {
    if (run.score && seen.insert(run.task).second) first.push_back(run);
  }
  return first;
}

std::vector<Run> baseline_runs(const Calibration& calibration, std::span<const StoredDay> days) {
  std::map<int, Run> latest;
  for (const StoredDay& day : days | std::views::reverse) {
    if (is_change(day.summary.verdict) && !day.summary.is_accepted) continue;
    for (Run& run : first_runs(day.runs)) {
      if (const std::optional<int> task = calibration.match_task(run.task))
        latest.try_emplace(*task, std::move(run));
    }
    if (day.summary.is_accepted || latest.size() == calibration.tasks.size()) break;
  }
  return {std::from_range, latest | std::views::values};
}

}  // namespace fewrun
