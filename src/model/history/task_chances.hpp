#pragma once

#include <map>
#include <span>
#include <vector>

#include "model/history/moves.hpp"
#include "model/system/rerun_noise.hpp"

// One agent, day after day. Its own runs soon say more of a task than any curve does, so each task
// has a free chance, which starts at what the curves expect:
//
//   chance_t,first ~ Beta(expected_t, concentration)     one unknown concentration for all tasks
//   chance_t,today ~ move(chance_t,before)               one unknown move for all tasks
//   y_tn           ~ Bernoulli(chance_t,today)           or, with the chance `stickiness`, y_t1
//   again
//
// Given the concentration and the move, tasks are independent, so a day's posterior is exact. The
// next day starts from each task's marginal under each concentration.

namespace fewrun {

/// A day's scored runs, by task.
using DayRuns = std::map<int, SeenTask>;

/// How much a run says.
struct RunNoise {
  /// The chance that a task's reruns within a day can only repeat its first outcome, as with a
  /// cache or a fixed seed.
  double stickiness = 0;
  double trials_per_run = 1;  ///< More for partial credit, which varies less than a coin.

  [[nodiscard]] ChanceWeights likelihood(const SeenTask& runs) const;
};

struct TaskChances {
  /// One belief in how far apart the tasks' chances lie. An agent may pass each task always or
  /// never, or toss a coin on all, and one day cannot tell which.
  struct Account {
    double weight = 0;
    Eigen::Matrix<float, chance_points, Eigen::Dynamic> by_task;
  };

  /// No task is known yet.
  static TaskChances from_expected(std::span<const double> expected);

  [[nodiscard]] int tasks() const { return static_cast<int>(is_known.size()); }
  [[nodiscard]] ChanceWeights marginal(int task) const;
  [[nodiscard]] double mean(int task) const { return chance_grid().dot(marginal(task)); }
  [[nodiscard]] double score() const;

  std::vector<Account> accounts;  ///< Their weights sum to 1.
  /// A task that has never run says nothing of a move, or hard new tasks would look like a drop.
  std::vector<bool> is_known;
};

}  // namespace fewrun
