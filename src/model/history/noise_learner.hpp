#pragma once

#include <vector>

#include "model/history/task_chances.hpp"

namespace fewrun {

/// Learns an agent's `RunNoise`, a day at a time.
class NoiseLearner {
 public:
  explicit NoiseLearner(int tasks);

  /// `before` is what was believed before the day.
  void add_day(const DayRuns& runs, const TaskChances& before);
  [[nodiscard]] RunNoise noise() const;

 private:
  Eigen::ArrayXd log_weights_;  ///< Of each stickiness that is tried.
  std::vector<double> last_scores_;
  double partial_changes_ = 0;    ///< Half the squared changes of scores since one was partial,
  double partial_variances_ = 0;  ///< and what that would be for passes and failures.
};

}  // namespace fewrun
