#pragma once

#include <span>
#include <vector>

#include "methods/pta/training.hpp"

// PTA-IRT's choice of tasks. With I the Fisher information of the teacher's curve (the student's
// for a cell without a trace) at a reference's ability, a task's information is
//
//   (mean of I over the references that ran the task) * ln(1 + its number of traces),
//
// where a damaged trace counts in both by its quality.
//
// The logarithm is left out if no task has a trace. The tasks are split into at most seven equally
// wide strata of pass rate. Each stratum gets places in proportion to its size, and fills them with
// its most informative tasks.
//
// The choice ignores the target's outcomes, and the subsets for two sizes need not nest. A subset
// is not a random sample, so the mean score on it can be biased.

namespace fewrun::pta {

/// Both vectors are indexed by task.
struct TaskStatistics {
  std::vector<double> pass_rates;
  std::vector<double> information;
};

TaskStatistics task_statistics(const TrainingData& data, const Networks& networks);

/// Selects `count` of the ascending `candidates`.
std::vector<int> select_subset(const TaskStatistics& statistics, std::span<const int> candidates,
                               int count);

}  // namespace fewrun::pta
