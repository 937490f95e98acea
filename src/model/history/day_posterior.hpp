#pragma once

#include <map>
#include <vector>

#include "model/history/task_chances.hpp"

namespace fewrun {

/// What one day's runs say of its move, under the model of task_chances.hpp. Each question takes a
/// prior on the move.
class DayPosterior {
 public:
  /// `odd_task` is the chance that a task behaves anew, whatever the move.
  DayPosterior(TaskChances before, RunNoise noise, double odd_task);

  /// Sets all of the day's runs of a task.
  void observe(const SeenTask& runs);
  /// Sets these days' runs, as if all had the same move.
  void observe(std::span<const DayRuns* const> days);

  /// The Bayes factor of one prior against another.
  [[nodiscard]] double evidence(const Moves::Values& prior, const Moves::Values& against) const {
    return (prior * likelihoods_).sum() / (against * likelihoods_).sum();
  }
  [[nodiscard]] Moves::Values posterior(const Moves::Values& prior) const {
    return prior * likelihoods_ / (prior * likelihoods_).sum();
  }

  /// That of a move of this size, with the kinds equally likely. A ladder's last rung stands for
  /// any size beyond it.
  [[nodiscard]] double evidence_at(Side side, double size, const Moves::Values& against) const;

  /// By move: what it adds to the score, going by the chances before the day's runs.
  [[nodiscard]] const Moves::Values& sizes() const { return sizes_; }
  /// The prior under which every size of move is equally likely.
  [[nodiscard]] Moves::Values any_size() const;
  /// By move: the chance that the task's next run passes.
  [[nodiscard]] Moves::Values next_pass(int task) const;

  struct Total {
    double mean = 0;
    double variance = 0;
  };
  /// The tasks that have run keep their mean.
  [[nodiscard]] Total full_pass(const Moves::Values& prior) const;
  [[nodiscard]] Total over_reruns(const Moves::Values& prior) const;

  /// The chances that the day leaves.
  [[nodiscard]] TaskChances after(const Moves::Values& prior) const;

 private:
  using ByMoveAndTask = Eigen::Array<float, Moves::count, Eigen::Dynamic>;

  struct Observed {
    ChanceWeights likelihood;
    double mean = 0;
  };
  struct UnderAccount {
    ByMoveAndTask next_passes;
    ByMoveAndTask log_evidence;
    Moves::Values log_likelihoods;  ///< With the account's weight.
    Moves::Values shares;           ///< By move: the account's posterior.
  };

  void set_likelihood(int task, const Observed& seen);
  void weigh_accounts();
  /// `means_of` gives each task's mean under an account, and the sum of the tasks' variances.
  [[nodiscard]] Total total(const Moves::Values& prior, const auto& means_of) const;

  TaskChances before_;
  RunNoise noise_;
  std::map<int, Observed> observed_;
  std::vector<UnderAccount> accounts_;
  Moves::Values likelihoods_;
  Moves::Values sizes_ = Moves::Values::Zero();
};

}  // namespace fewrun
