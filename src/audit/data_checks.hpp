#pragma once

#include <span>
#include <string>
#include <vector>

#include "fewrun/runs.hpp"
#include "fewrun/show.hpp"

// Checks of the data in a set of references. Each `check_` function returns warnings for `show`.

namespace fewrun {

/// Each task's pass rate, cost and item-rest correlation.
std::vector<ShownTask> describe_tasks(const References& references);

/// Too few systems, incomplete or broken systems, and uninformative or reversed tasks.
std::vector<std::string> check_totals(const ShownBenchmark& benchmark);

/// Systems that are copies of each other, and groups of systems that share no task.
std::vector<std::string> check_outcome_matrix(const References& references);

/// Benchmarks with the same tasks, which may be one under two names.
std::vector<std::string> check_duplicate_benchmarks(std::span<const ShownBenchmark> benchmarks);

}  // namespace fewrun
