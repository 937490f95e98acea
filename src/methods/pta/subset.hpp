#pragma once

#include <span>
#include <vector>

#include "methods/pta/training.hpp"

namespace fewrun::pta {

/// What subset selection knows of each task.
struct TaskMerits {
  std::vector<double> pass_rates;
  /// The teacher's mean information over the references, times ln(1 + the number of traces).
  std::vector<double> worth;
};

TaskMerits task_merits(const TrainingData& data, const Networks& networks);

/// `count` of the ascending `candidates`: places are shared in proportion among at most seven
/// equally wide strata of pass rate, and each stratum gives its worthiest tasks. The sets for two
/// counts need not nest.
std::vector<int> select_subset(const TaskMerits& merits, std::span<const int> candidates,
                               int count);

}  // namespace fewrun::pta
