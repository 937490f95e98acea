#pragma once

#include <vector>

namespace fewrun {

/// A target's scored trials, by task.
class TaskScores {
 public:
  explicit TaskScores(int tasks) : trials_(tasks), sums_(tasks) {}

  void add(int task, double score) {
    total_ -= mean(task);
    tasks_run_ += trials_[task]++ == 0 ? 1 : 0;
    sums_[task] += score;
    total_ += mean(task);
  }

  [[nodiscard]] int tasks() const { return static_cast<int>(trials_.size()); }
  [[nodiscard]] int tasks_run() const { return tasks_run_; }
  [[nodiscard]] int trials(int task) const { return trials_[task]; }
  [[nodiscard]] double mean(int task) const {
    return trials_[task] > 0 ? sums_[task] / trials_[task] : 0;
  }
  /// The sum of the tasks' means.
  [[nodiscard]] double total() const { return total_; }

 private:
  std::vector<int> trials_;
  std::vector<double> sums_;
  double total_ = 0;
  int tasks_run_ = 0;
};

}  // namespace fewrun
