#pragma once

#include <span>
#include <vector>

#include "audit/drift.hpp"
#include "fewrun/audit.hpp"

// Which tasks have stopped measuring skill. Each task's outcomes weigh four accounts of it:
//
//   sound    logit P(pass) = mean of logit(expected) + shift + slope * (logit(expected) - its mean)
//   broken   P(pass) is near 0 for every system
//   leaked   P(pass) is near 1 for every system
//   random   P(pass) is near a half for every system
//
// Sound tasks drift too, with the harness and the models. So the shift has a t distribution, whose
// centre and width are those that fit all tasks best, widened by the doubt about the task's curve.

namespace fewrun {

/// `abilities` are by task and then as in its evidence: each system's score on the benchmark.
std::vector<SuspectTask> suspect_tasks(std::span<const DriftEvidence> evidence,
                                       std::span<const std::vector<double>> abilities,
                                       std::span<const DriftedTask> names);

}  // namespace fewrun
