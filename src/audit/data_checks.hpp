#pragma once

#include <span>
#include <string>
#include <vector>

#include "fewrun/runs.hpp"
#include "fewrun/show.hpp"

// What looks wrong in a set of references, as sentences for `show`.

namespace fewrun {

std::vector<ShownTask> describe_tasks(const References& references);

/// What the totals of systems and tasks reveal.
std::vector<std::string> check_totals(const ShownBenchmark& benchmark);

/// Systems that are copies of each other, and groups of systems that share no task.
std::vector<std::string> check_outcome_matrix(const References& references);

/// Benchmarks with the same tasks, which may be one under two names.
std::vector<std::string> twin_benchmarks(std::span<const ShownBenchmark> benchmarks);

}  // namespace fewrun
