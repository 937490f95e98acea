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

namespace fewrun {

/// Of A against B.
enum class Verdict { undecided, better, worse, equivalent };

std::string_view verdict_name(Verdict verdict);

struct ComparisonOptions {
  double level = 0.95;
  double margin = 0.02;     ///< A difference of at most this is equivalence.
  bool per_dollar = false;  ///< Ignored where the calibration knows no costs.
  std::vector<std::string> excluded;
  std::uint64_t seed = 0;
};

struct Judgement {
  Verdict verdict = Verdict::undecided;
  double difference = 0;  ///< A less B, on the whole benchmark.
  /// Reaches to 0 for as long as two runs of one system could explain the results.
  double low = -1;
  double high = 1;
  double probability_better = 0.5;  ///< That A is ahead in the mean over fresh trials.
  int tasks_paired = 0;
  int wins = 0;  ///< Tasks on which A scored more than B.
  int losses = 0;
};

/// A system to compare: its results, or a command that makes them.
using Contender = std::variant<TargetRuns, live::TaskCommand>;

struct CompareOptions {
  ComparisonOptions comparison;
  /// For results alone: their number was fixed in advance, and they will not be added to.
  bool last_look = false;
  int next_tasks = 0;  ///< For results alone: how many tasks to suggest.
  /// For commands: a task that one breaks on every attempt is its failure.
  bool errors_as_failures = false;
  live::LoopOptions loop;
  /// Told of every change in a live comparison. May be empty.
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
  std::optional<live::LoopResult> loop;  ///< Unset for results alone.
  std::vector<std::string> warnings;
};

/// Compares A with B on the tasks that both have run. Commands are run, task by task, until there
/// is a verdict or a limit is reached; beside results, a command runs only tasks that they cover.
CompareResult compare(const std::shared_ptr<const Calibration>& calibration, const Contender& a,
                      const Contender& b, const CompareOptions& options = {});

namespace report {

Json compare_json(const CompareResult& result);
std::string compare_text(const CompareResult& result);
/// A summary for a pull request.
std::string compare_markdown(const CompareResult& result);

/// The live line.
std::string compare_line(const Judgement& latest, const live::LoopStatus& status);

/// Why a live comparison stopped.
std::string compare_stop_text(const CompareResult& result);

std::string compare_page(const CompareResult& result);

}  // namespace report

}  // namespace fewrun
