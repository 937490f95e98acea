#pragma once

#include <span>
#include <vector>

#include "model/history/task_chances.hpp"
#include "watch/history.hpp"

// What the days' runs say of each of today's tasks, apart from its chance.

namespace fewrun {

/// Tasks that have left the list are passed over.
DayRuns scores_by_task(const Calibration& calibration, std::span<const Run> runs);

/// Goes by the latest days, and compares only runs that no change lies between.
std::vector<FlakyTask> flaky_tasks(const Calibration& calibration, std::span<const StoredDay> days);

/// What one run of every task would cost, going by the latest run of each. Unset if no cost is
/// known.
std::optional<double> cost_of_pass(const Calibration& calibration, std::span<const StoredDay> days,
                                   std::span<const Run> today);

/// Each task's latest first run of a day at the accepted level.
std::vector<Run> baseline_runs(const Calibration& calibration, std::span<const StoredDay> days);

/// The first scored run of each task. A rerun follows a surprise, and so is no fair sample.
std::vector<Run> first_runs(std::span<const Run> runs);

}  // namespace fewrun
