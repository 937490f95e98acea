#pragma once

#include <span>
#include <vector>

#include "fewrun/suite.hpp"
#include "model/joint/suite_mean.hpp"

// Which of a suite's benchmarks gets the next task. Plans, live runs and comparisons share the
// rule.

namespace fewrun {

/// How far one benchmark has got.
struct Progression {
  ErrorSize half_width;
  int tasks_run = 0;
  int pending = 0;  ///< Chosen, and not yet in `half_width`.
  int tasks = 0;
  double cost = 0;  ///< Of a task; 0 if that is not known, or is not to count.

  /// The likely half-width once the pending tasks and so many more have run.
  [[nodiscard]] ErrorSize after(int more) const;
};

/// Under a guarantee the half-width is that of any random sample of the size, since the outcomes
/// must have no say in how many tasks are drawn.
Progression progression_of(const Session& session, const SuiteBenchmark& benchmark,
                           double half_width, double level);

/// The benchmarks' places, the most deserving first. One that has no task yet comes before all.
std::vector<int> by_priority(const Suite& suite, std::span<const Progression> progressions);

}  // namespace fewrun
