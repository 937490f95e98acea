#pragma once

#include <optional>
#include <span>
#include <vector>

#include "compare/comparison.hpp"

// What a comparison can find, and what a decision would take. Both rehearse the rest of the
// comparison on a copy, with outcomes whose wins and losses track their expectations. That one
// typical future stands in for the median of many random ones.

namespace fewrun {

/// The open tasks, roughly in the order that they would be run.
std::vector<int> likely_order(const Comparison& comparison);

/// The gap between unrelated systems that this many of the open tasks would find about four times
/// in five.
std::optional<double> detectable_gap(const Comparison& comparison, int count);

/// How many of the tasks would decide the question, if the systems differ as now estimated. Unset
/// if all of them would not.
std::optional<int> tasks_to_decide(const Comparison& comparison, std::span<const int> tasks);

}  // namespace fewrun
