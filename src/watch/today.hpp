#pragma once

#include <optional>
#include <set>
#include <vector>

#include "fewrun/target.hpp"
#include "watch/baseline.hpp"

namespace fewrun {

struct DayRules {
  std::optional<double>
      margin;  ///< The drop to rule out. By default it goes by the number of tasks.
  double level = 0.9;
  std::uint64_t seed = 0;
  std::optional<int> most_trials;  ///< Of one task.
  bool has_traces = false;  ///< A new drop then runs all that might show it, for the findings.
};

struct DayJudgement {
  DayVerdict verdict = DayVerdict::steady;
  Estimate estimate;
  double baseline = 0;  ///< The level that the verdict is against.
  int days = 1;         ///< More for a slide, which only so many days show together.
  /// The largest drop that the runs do not rule out; unset if they rule out none.
  std::optional<double> could_miss;
  bool is_open = false;  ///< Whether it is steady only for want of runs.
};

/// One day's choice of tasks and its verdict, by ask and tell. A copy is independent.
class Today {
 public:
  /// The baseline must outlive it.
  Today(const Baseline& baseline, const DayRules& rules);

  /// The task becomes pending. Unset if nothing is worth running before the pending ones are told.
  std::optional<int> ask();
  void reserve(int task) { pending_.insert(task); }
  void tell(int task, double score);
  /// The task is not chosen again.
  void give_up(int task);

  /// Whether the verdict is safe, the score close enough, and no task due.
  [[nodiscard]] bool is_settled() const;
  [[nodiscard]] DayJudgement judge() const;
  /// Quicker than the judgement's estimate, which holds the mean over reruns too.
  [[nodiscard]] Estimate full_pass() const;
  [[nodiscard]] double margin() const { return margin_; }
  [[nodiscard]] int runs_told() const { return told_; }
  [[nodiscard]] const DayRuns& runs() const { return runs_; }

 private:
  /// Whether the day has moved to one side of some level.
  struct Question {
    Side side = Side::down;
    bool is_against_latest = false;
    double margin = 0;
    double evidence_for = 0;
    double evidence_left = 0;
  };

  [[nodiscard]] const DayPosterior& posterior_for(const Question& question) const;
  [[nodiscard]] Moves::Values unchanged_for(const Question& question) const;
  [[nodiscard]] double evidence(const Question& question) const;
  [[nodiscard]] bool rules_out(const Question& question, double size) const;
  /// The largest move to its side that the runs do not rule out; unset if they rule out none.
  [[nodiscard]] std::optional<double> not_ruled_out(const Question& question) const;
  [[nodiscard]] const Question* proven() const;
  [[nodiscard]] std::vector<const Question*> open_questions() const;

  [[nodiscard]] Estimate estimate_of(const DayPosterior::Total& total) const;

  [[nodiscard]] bool may_run(int task) const;
  [[nodiscard]] std::optional<int> most_telling(std::span<const Question* const> questions,
                                                bool may_rerun) const;
  [[nodiscard]] std::optional<int> most_overdue() const;
  [[nodiscard]] std::optional<int> surprise_to_rerun() const;
  [[nodiscard]] std::optional<int> best_for_score() const;
  [[nodiscard]] std::optional<int> next_task() const;

  const Baseline* baseline_;
  DayRules rules_;
  double margin_;
  DayPosterior against_accepted_;
  DayPosterior against_latest_;
  std::vector<Question> questions_;  ///< Those about a drop come first.
  std::vector<int> order_;           ///< A shuffle of the tasks, which breaks ties.
  DayRuns runs_;
  std::set<int> pending_;
  std::set<int> given_up_;
  int told_ = 0;
};

}  // namespace fewrun
