#pragma once

#include <span>

#include "reconcile/copies.hpp"
#include "reconcile/parsed_records.hpp"

namespace fewrun {

/// Gives each placed attempt's trace, cost and fault to its run, or adds it as an ungraded run.
/// Returns the traces that could belong to any of several trials, and went to the first.
CaseCount join_attempts(RunTable& table, std::span<const UngradedRun> attempts);

}  // namespace fewrun
