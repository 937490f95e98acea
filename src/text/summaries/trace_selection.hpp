#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "bank/bank.hpp"
#include "fewrun/summaries.hpp"

namespace fewrun {

/// One run for each distinct trace, sorted by benchmark and task. Throws Error where the bank has
/// traces but the benchmark or the system has none.
std::vector<bank::TracedRun> select_traces(const bank::Bank& bank, const TraceSelection& selection);

}  // namespace fewrun
