#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "fewrun/live.hpp"

// Deciding whether system A is better than system B, from the tasks that both have run.
// docs/compare.md describes the test and its limits.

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
  std::uint64_t seed = 0;
};

/// The verdict and the estimated difference, given the tasks so far.
struct Judgement {
  Verdict verdict = Verdict::undecided;
  double difference = 0;  ///< A's score minus B's, on the whole benchmark.
  /// The interval of `difference`. It is extended to 0 until the test has found a difference.
  double low = -1;
  double high = 1;
  double probability_better = 0.5;  ///< That A is ahead in the mean over fresh trials.
  int tasks_paired = 0;             ///< Tasks on which both have a score.
  int wins = 0;                     ///< Tasks on which A scored more than B.
  int losses = 0;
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
};

/// Compares A with B on the tasks that both have run. Commands are run, task by task, until there
/// is a verdict or a limit is reached. If one system is given as results, the other's command runs
/// only tasks that those results cover.
CompareResult compare(const std::shared_ptr<const Calibration>& calibration, const Contender& a,
                      const Contender& b, const CompareOptions& options = {});

namespace report {

Json compare_json(const CompareResult& result);
std::string compare_text(const CompareResult& result);
/// A summary for a pull request.
std::string compare_markdown(const CompareResult& result);

/// The status line shown while a live comparison runs.
std::string compare_line(const Judgement& latest, const live::LoopStatus& status);

/// Why a live comparison stopped.
std::string compare_stop_text(const CompareResult& result);

std::string compare_page(const CompareResult& result);

}  // namespace report

}  // namespace fewrun
