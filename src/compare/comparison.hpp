#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "compare/pair_posterior.hpp"
#include "compare/paired_evidence.hpp"
#include "fewrun/compare.hpp"
#include "methods/method.hpp"

namespace fewrun {

/// Compares two systems, A (side 0) and B (side 1): `ask` for a task, `tell` its scores, `judge`. A
/// task is open while it may still be chosen. A copy is independent of the original.
class Comparison {
 public:
  explicit Comparison(const Calibration& calibration, ComparisonOptions options = {});

  /// Chooses and closes the open task that best tells the sides apart. Neither
  /// side's outcome on a task plays a part in choosing it: on tasks that B failed, even a rerun of
  /// B looks better.
  std::optional<int> ask();
  /// Closes a task whose scores are to come, as `ask` does. Returns false if it was not open.
  bool reserve(int task);
  /// Closes a task whose scores are not to come.
  void exclude(int task);
  void tell(int side, int task, double score);

  /// Safe to call after every task. `last_look` promises that the number of tasks was fixed in
  /// advance and has been reached; a verdict then needs less evidence.
  [[nodiscard]] Judgement judge(bool last_look = false) const;
  /// Whether the question has its answer: the one of `no_worse_than`, or else the verdict.
  [[nodiscard]] bool is_decided(const Judgement& judgement) const;
  /// Makes the judgement undecided, for this reason.
  void withhold(Judgement& judgement, std::string reason) const;
  /// The same, but only if there is a reason and the judgement would let A through.
  void withhold_pass(Judgement& judgement, std::string reason) const;

  [[nodiscard]] const ComparisonOptions& options() const { return options_; }
  [[nodiscard]] const std::array<PairSide, 2>& sides() const { return sides_; }
  [[nodiscard]] const PairPosterior& joint() const;
  [[nodiscard]] const Cell& cell(int side, int task) const { return cells_[side][task]; }
  [[nodiscard]] bool has_score(int side, int task) const { return cell(side, task).trials > 0; }
  /// The differences on the tasks that both have a score on, in task order.
  [[nodiscard]] std::vector<PairedScore> pairs() const;
  [[nodiscard]] std::vector<int> open_tasks() const;
  /// Whether these tasks seem to have been selected by this side's outcomes: it passed or failed at
  /// least 98% of them, over 3 standard deviations from expectation, and has scores on others too.
  /// By regression to the mean, even a rerun would look different on such tasks.
  [[nodiscard]] bool looks_picked_by_outcome(int side, std::span<const int> tasks) const;

 private:
  /// 1 if A is safely ahead, -1 if it is safely behind, and else 0.
  [[nodiscard]] int safe_sign(bool last_look) const;

  [[nodiscard]] double level_of_look(bool last_look) const;
  /// The standard deviation of the difference between two passes of one system that disagree on as
  /// many tasks as these two. It is 0 where a score is the mean over trials, and has no such luck.
  [[nodiscard]] double rerun_spread(std::span<const PairedScore> paired) const;

  ComparisonOptions options_;
  std::shared_ptr<const Model> model_;
  std::array<PairSide, 2> sides_;
  mutable std::optional<PairPosterior> joint_;  ///< Kept until the next score.
  std::vector<double> costs_;
  std::array<std::vector<Cell>, 2> cells_;  ///< By side, then task.
  std::vector<bool> open_;
  std::vector<int> pending_;
};

}  // namespace fewrun
