#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "fewrun/explain.hpp"
#include "fewrun/live.hpp"

// Deciding whether system A is better than system B, from whichever tasks each has run.
// docs/model.md describes the verdicts and their limits.

namespace fewrun {

/// How A compares with B: `better` means that A is better.
enum class Verdict { undecided, better, worse, equivalent };

std::string_view verdict_name(Verdict verdict);

/// The settings of the statistical test and of the choice of tasks.
struct ComparisonOptions {
  double level = 0.95;
  double margin = 0.02;               ///< A difference of at most this is equivalence.
  bool per_dollar = false;            ///< Ignored where the calibration knows no costs.
  std::vector<std::string> excluded;  ///< Tasks never to choose.
  /// Take `better` and `worse` from a test on the shared tasks alone, which holds even when the
  /// model is wrong.
  bool guarantee = false;
  /// Also say whether A is behind by no more than this. A live comparison then runs until that is
  /// decided. A pass must also hold without the prior belief that A is close to B.
  std::optional<double> no_worse_than;
  bool deterministic = false;  ///< As in `TargetInfo`, of both systems.
  bool outcomes_only = false;  ///< As in `SessionOptions`.
};

/// The verdict and the estimated difference, given the tasks so far.
struct Judgement {
  Verdict verdict = Verdict::undecided;
  double difference = 0;  ///< `a.score` minus `b.score`.
  /// Holds the difference of the means over reruns, as well as of the finished passes. It is
  /// extended to 0 until the test has found a difference.
  double low = -1;
  double high = 1;
  double probability_better = 0.5;  ///< That A is ahead in the mean over fresh trials.
  int tasks_paired = 0;             ///< Tasks on which both have a score.
  int wins = 0;                     ///< Tasks on which A scored more than B.
  int losses = 0;
  Estimate a;  ///< Each system's score, in the light of the other's runs too.
  Estimate b;
  GateResult no_worse = GateResult::undecided;  ///< The answer to `no_worse_than`, if that is set.
  std::string withheld;  ///< Why there is no verdict or pass although the runs would give one.
};

/// What a live comparison can find within its limits.
struct Reach {
  int tasks = 0;
  std::optional<double> cost_usd;
  /// The gap that gets a verdict about four times in five; unset if no gap does.
  std::optional<double> gap;
};

/// What a decision would take, if the difference is as estimated.
struct DecisionCost {
  bool is_reachable =
      false;  ///< If not, even these tasks, which are all that are left, fall short.
  int more_tasks = 0;
  std::optional<double> cost_usd;
};

struct CostComparison {
  /// Each system's likely mean cost of a task, over the whole benchmark. Unset if it reported none.
  std::array<std::optional<double>, 2> per_task_usd;
  /// A's cost over B's, on the tasks where both have one. Unset with fewer than two such tasks.
  std::optional<Estimate> ratio;
};

/// A system to compare: its results, or a command that makes them.
using Contender = std::variant<TargetRuns, live::TaskCommand>;

/// The settings of `compare`: those of the test, and how results and commands are handled.
struct CompareOptions {
  ComparisonOptions comparison;
  /// Set this if the number of tasks was fixed in advance and none will be added; a verdict then
  /// needs less evidence. It and `next_tasks` apply only when both systems are given as results.
  bool last_look = false;
  int next_tasks = 0;  ///< How many further tasks to suggest.
  /// Score a task as 0 for a command that breaks on it in every attempt.
  bool errors_as_failures = false;
  live::LoopOptions loop;
  /// Called on every change in a live comparison. May be empty.
  std::function<void(const Judgement& latest, const live::LoopStatus& status)> on_progress;
  /// Called before a live comparison spends anything, if its reach can be told. May be empty.
  std::function<void(const Reach& reach)> on_start;
  /// For A and B. If empty, a system is named by its results, or a command after `loop.folder`.
  std::array<std::string, 2> names;
  /// When no task is left, the commands run tasks again, until each has this many trials.
  int max_trials = 1;
  std::uint64_t seed = 0;  ///< Of the test of the findings.
};

/// The judgement just after one task of a live comparison was counted.
struct CompareStep {
  std::string task;
  Judgement judgement;
};

struct CompareResult {
  Judgement judgement;
  double level = 0;
  double margin = 0;
  Session a;  ///< Told all of its system's runs, paired or not.
  Session b;
  std::vector<std::string> won;  ///< Tasks on which A scored more.
  std::vector<std::string> lost;
  std::vector<std::string> next_tasks;
  std::vector<CompareStep> history;
  std::optional<live::LoopResult> loop;  ///< Unset if no command was run.
  std::vector<std::string> warnings;
  std::array<std::string, 2> names;
  bool guarantee = false;
  std::optional<double> no_worse_than;
  std::vector<Flip> flips;  ///< The losses and then the wins, each with the steadiest task first.
  CostComparison costs;
  std::optional<Reach> reach;                 ///< As it was before the commands ran.
  std::optional<DecisionCost> decision_cost;  ///< Set if the question is still open.
  /// As `explain` gives them. Without traces, only groups of tasks can be found.
  std::vector<Finding> findings;
};

/// Compares A with B. Commands are run, task by task, until there
/// is a verdict or a limit is reached. If one system is given as results, the other's command runs
/// only tasks that those results cover.
CompareResult compare(const std::shared_ptr<const Calibration>& calibration, const Contender& a,
                      const Contender& b, const CompareOptions& options = {});

/// What `compare` could find within the limits of `options.loop`. Nothing is run. Throws if a
/// budget is the only limit, and no cost is known.
Reach compare_reach(const std::shared_ptr<const Calibration>& calibration, const Contender& a,
                    const Contender& b, const CompareOptions& options = {});

struct SuiteComparison {
  Suite suite;
  std::vector<CompareResult> benchmarks;
  Judgement judgement;  ///< Of the means.
  std::optional<live::LoopResult> loop;
  std::vector<std::string> warnings;
};

/// As `compare`. A system has results on every benchmark, or else a command for each. Tasks are
/// chosen for the difference of the means.
SuiteComparison compare_suite(Suite suite, std::span<const Contender> a,
                              std::span<const Contender> b, const CompareOptions& options = {});

namespace report {

Json reach_json(const Reach& reach);
std::string reach_text(const Reach& reach);

Json compare_json(const CompareResult& result);
std::string compare_text(const CompareResult& result);
/// A summary for a pull request.
std::string compare_markdown(const CompareResult& result);

/// The status line shown while a live comparison runs.
std::string compare_line(const Judgement& latest, const live::LoopStatus& status);

/// Why a live comparison stopped.
std::string compare_stop_text(const CompareResult& result);

std::string compare_page(const CompareResult& result);

Json suite_compare_json(const SuiteComparison& result);
std::string suite_compare_text(const SuiteComparison& result);
std::string suite_compare_markdown(const SuiteComparison& result);
std::string suite_compare_page(const SuiteComparison& result);

}  // namespace report

}  // namespace fewrun
