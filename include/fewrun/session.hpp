#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "fewrun/calibration.hpp"
#include "fewrun/target.hpp"

namespace fewrun {

struct SessionOptions {
  TargetInfo target;
  Selection selection = Selection::best;
  bool per_dollar = false;  ///< Ignored where the calibration knows no costs.
  /// Draw tasks at random with recorded probabilities, for an interval that holds even when the
  /// model is wrong. The draws follow from the seed, and replace `selection`.
  bool guarantee = false;
  /// Whether the caller may stop once the interval looks good enough. If so, `guarantee` gives a
  /// wider interval that is valid under any stopping rule.
  bool stops_early = false;
  std::vector<std::string> excluded;  ///< Tasks never to choose. They still count in the score.
  std::uint64_t seed = 0;
  /// `ask` may choose a task again until it has this many scores. It does so when no task is left,
  /// but not under a guarantee. Under `auto` and `best`, with repeated trials in the references, it
  /// also does where that tells more than a new task would.
  int max_trials = 1;
  /// The default method then ignores the runs' traces, grades, steps, tokens and cost.
  bool outcomes_only = false;
  /// The estimate is to decide a gate, and so rests on the runs: `target` only helps to choose
  /// tasks, and the interval reaches down at least to the best run's score.
  bool for_gate = false;
  std::vector<std::string> evidence;  ///< The named numbers that count even with `outcomes_only`.
};

/// One target's evaluation, by ask and tell. Planning, estimating, live runs and backtests all
/// drive this class. Tasks are indices into `calibration().tasks`. A copy is independent of the
/// original.
class Session {
 public:
  Session(std::shared_ptr<const Calibration> calibration, SessionOptions options = {});
  Session(const Session& other);
  Session(Session&& other) noexcept;
  Session& operator=(Session other) noexcept;
  ~Session();

  /// Chooses up to `count` tasks that are not scored (but see `max_trials`), excluded or pending.
  /// They become pending, and later choices take into account that their outcomes are still to
  /// come.
  std::vector<int> ask(int count = 1);
  /// Marks a task chosen elsewhere, such as before a restart, as pending.
  void reserve(int task);
  /// Makes a pending task available again. With `for_good`, the task is never chosen again instead.
  void release(int task, bool for_good = false);

  /// Records a run. A run without a score counts only as spending, and its task may be chosen
  /// again, unless it has trace vectors and its fault is not the infrastructure's. Throws an Error
  /// that names the closest task where `run.task` is unknown.
  void tell(Run run);

  /// Replaces runs that were told, by their places in `runs()`, as when a task is graded again.
  void revise(const std::map<std::size_t, Run>& revised);

  /// Where `with_unscored_failed` is set, the interval covers that reading too.
  [[nodiscard]] Estimate estimate(double level = 0.9) const;

  [[nodiscard]] RerunNoise rerun_noise() const;

  /// Unset without `SessionOptions::guarantee`.
  [[nodiscard]] std::optional<GuaranteeRecord> guarantee(double level = 0.9) const;

  /// What the estimate weighs besides outcomes, such as "traces" or "steps and cost", if anything.
  [[nodiscard]] std::string evidence() const;

  /// Why the hints in `options().target` have no part in the estimate; empty if they have, or if
  /// there are none.
  [[nodiscard]] std::string why_hints_are_unused() const;

  /// The highest score of any run; 0 if none has one.
  [[nodiscard]] double best_score() const;

  /// The tasks whose only runs the infrastructure broke, in ascending order.
  [[nodiscard]] std::vector<int> unscored_tasks() const;
  /// A copy in which those tasks have failed; unset while there are only one or two. Runs do not
  /// break at random: a slow or crashing agent breaks them on the tasks that it would have failed.
  [[nodiscard]] std::optional<Session> with_unscored_failed() const;
  /// The expected score of a fresh trial of each task, under any method.
  [[nodiscard]] std::vector<double> expected_scores() const;
  /// Each task's expected share in the score. Unlike `expected_scores`, it counts the task's own
  /// runs: where one trial is the score, a task that was run has its outcome.
  [[nodiscard]] std::vector<double> task_chances() const;

  // These three read the joint posterior of the default method, even under a guarantee. They throw
  // under another method, or with no references.

  /// Draws from the joint posterior of `task_chances`: one row for each draw. They follow the seed.
  [[nodiscard]] std::vector<std::vector<double>> draw_chances(int draws) const;
  /// By the tasks' categories, or else the starts of their ids. Throws if neither makes groups.
  [[nodiscard]] std::vector<GroupEstimate> estimate_groups(double level = 0.9) const;
  /// Throws unless `has_pass_rates`.
  [[nodiscard]] PassRates estimate_pass_rates(int k, double level = 0.9) const;

  /// Whether `estimate_groups` can be called.
  [[nodiscard]] bool has_groups() const;
  /// Whether the method is the default, and its references have repeated trials that pass or fail.
  [[nodiscard]] bool has_pass_rates() const;
  [[nodiscard]] std::optional<MapPoint> map_position() const;

  [[nodiscard]] const Calibration& calibration() const;
  [[nodiscard]] const std::shared_ptr<const Calibration>& shared_calibration() const;
  [[nodiscard]] const SessionOptions& options() const;
  /// Every run passed to `tell`, in order.
  [[nodiscard]] std::span<const Run> runs() const;
  [[nodiscard]] std::span<const int> pending() const;
  /// The number of distinct tasks that have a score.
  [[nodiscard]] int tasks_run() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace fewrun
