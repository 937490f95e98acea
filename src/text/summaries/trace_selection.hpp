#pragma once

#include <vector>

#include "bank/bank.hpp"
#include "fewrun/summaries.hpp"

namespace fewrun {

/// Returns one run for each distinct selected trace, sorted by benchmark and task. Throws Error if
/// the bank has traces, but none for the selected benchmark or system.
std::vector<bank::TracedRun> select_traces(const bank::Bank& bank, const TraceSelection& selection);

}  // namespace fewrun
