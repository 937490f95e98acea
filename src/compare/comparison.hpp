#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "compare/paired_evidence.hpp"
#include "fewrun/compare.hpp"
#include "methods/method.hpp"
#include "model/model.hpp"

namespace fewrun {

/// Compares two systems, A (side 0) and B (side 1): `ask` for a task, `tell` its scores, `judge`. A
/// task is open while it may still be chosen. A copy is independent of the original.
class Comparison {
 public:
  explicit Comparison(const Calibration& calibration, ComparisonOptions options = {});

  /// Chooses and closes the open task that best tells the sides apart, or else a task to run again.
  /// Neither side's outcome on a task plays a part in choosing it: on tasks that B failed, even a
  /// rerun of B looks better.
  std::optional<int> ask();
  /// Closes a task whose scores are to come, as `ask` does. Returns false if it was not open.
  bool reserve(int task);
  /// Closes a task whose scores are not to come.
  void exclude(int task);
  /// When no task is open, lets a task be chosen again until this side has this many trials of it.
  void allow_reruns(int side, int max_trials);
  void tell(int side, int task, double score);

  /// Safe to call after every task. `last_look` promises that the number of tasks was fixed in
  /// advance and has been reached; a verdict then needs less evidence.
  [[nodiscard]] Judgement judge(bool last_look = false) const;
  /// Moves the two scores by what the sides' measurements say, and leaves the verdict and its
  /// interval to the outcomes. Returns false, and moves nothing, if the difference would leave that
  /// interval.
  bool weigh(Judgement& judgement,
             const std::array<std::optional<ScoreReading>, 2>& readings) const;
  /// Whether the question has its answer: the one of `no_worse_than`, or else the verdict.
  [[nodiscard]] bool is_decided(const Judgement& judgement) const;
  /// Makes the judgement undecided, for this reason.
  void withhold(Judgement& judgement, std::string reason) const;
  /// The same, but only if there is a reason and the judgement would let A through.
  void withhold_pass(Judgement& judgement, std::string reason) const;

  [[nodiscard]] const ComparisonOptions& options() const { return options_; }
  [[nodiscard]] const JointPosterior& joint() const;
  [[nodiscard]] const Cell& cell(int side, int task) const { return cells_[side][task]; }
  [[nodiscard]] bool has_score(int side, int task) const { return cell(side, task).trials > 0; }
  [[nodiscard]] double best_score(int side) const;
  [[nodiscard]] int pending() const { return static_cast<int>(pending_.size()); }
  /// The differences on the tasks that both have a score on, in task order.
  [[nodiscard]] std::vector<PairedScore> pairs() const;
  [[nodiscard]] std::vector<int> open_tasks() const;

 private:
  enum class TaskState : char { open, pending, paired, excluded };

  [[nodiscard]] bool may_rerun(int task) const;
  /// Those that may be run again and have the fewest trials.
  [[nodiscard]] std::vector<int> tasks_to_rerun() const;

  ComparisonOptions options_;
  std::shared_ptr<const Model> model_;
  Study study_;
  mutable std::optional<JointPosterior> joint_;  ///< Kept until the next score.
  std::vector<double> costs_;
  std::array<std::vector<Cell>, 2> cells_;  ///< By side, then task.
  std::vector<TaskState> states_;
  std::vector<int> pending_;
  int rerun_side_ = 0;
  int max_trials_ = 1;
};

}  // namespace fewrun
