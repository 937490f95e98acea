#pragma once

#include <vector>

#include "fewrun/session.hpp"

// Tasks whose plain mean is close to the full score, for any system that the model thinks likely.
// With p_d the tasks' chances in draw d from the prior, the subset S of n tasks is chosen to lower
//
//   mean over d of  (mean of p_d over S - mean of p_d over all)^2 + sum over S of p_d (1 - p_d) /
//   n^2
//
// It starts as a sample stratified by difficulty, and tasks are exchanged while that helps. Only
// tasks of like difficulty are exchanged: the model alone would fill it with tasks that all systems
// pass or all fail, and those go stale first.

namespace fewrun {

/// In the calibration's order. Where the method has no task curves, it is the stratified sample.
std::vector<int> fair_subset(const Session& session, int count);

}  // namespace fewrun
