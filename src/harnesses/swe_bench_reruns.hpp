#pragma once

#include <span>

#include "harnesses/swe_bench_gradings.hpp"

// The grader caches verdicts by run id, so people grade again under a new one: after an error,
// after rerunning a task, or after adding tasks. The old reports stay beside the new.

namespace fewrun::harnesses {

/// Merges gradings of the same patches, so that each patch has one verdict, and adds a failure for
/// each empty patch that no report mentions. Gradings that look like separate runs of the agent
/// stay as they are.
void resolve_reruns(std::span<Grading> gradings, std::span<const Predictions> predictions,
                    Records& records);

}  // namespace fewrun::harnesses
