#pragma once

#include <optional>
#include <string>
#include <vector>

#include "commands/command.hpp"
#include "estimation/prior.hpp"
#include "fewrun/error.hpp"
#include "fewrun/estimate.hpp"
#include "fewrun/judge.hpp"
#include "fewrun/sources.hpp"

// Groups of options that several commands share.

namespace fewrun::commands {

/// What to read, and how. A command declares `inputs` and whichever of the rest it takes.
struct SourceArguments {
  std::vector<Input> inputs;
  std::string benchmark;
  std::string system;
  Input systems;
  Input tasks;
  bool errors_as_failures = false;
  std::vector<std::string> columns;
  std::vector<std::string> metrics;
  bool same_system = false;
  std::vector<std::string> evidence;
  bool remember_columns = false;
  bool keep_traces = false;  ///< As in `Source`.
  /// In a suite, leaves a target with its runs on one benchmark.
  std::function<void(std::vector<Run>& runs)> sift;

  /// --benchmark, --systems, --tasks, --errors-as-failures and those of `declare_reading`.
  void declare_for_references(Options& options);
  /// --benchmark, --system, --errors-as-failures and those of `declare_reading`.
  void declare_for_target(Options& options);
  /// --same-system, and those of `declare_score_choice`.
  void declare_reading(Options& options);
  /// --column, --metric and --evidence.
  void declare_score_choice(Options& options);
  void declare_benchmark_to_read(Options& options);
  void declare_system(Options& options);
  void declare_systems(Options& options);
  void declare_errors_as_failures(Options& options);

  /// Takes the pipes among the inputs into memory, so that they can be read twice.
  void read_pipes();

  [[nodiscard]] Source source(const Context& context, bool with_traces = true) const;
  /// One system's runs on the calibration's benchmark, with traces only if it can use them.
  [[nodiscard]] TargetRuns target_runs(const Calibration& calibration, const Context& context,
                                       const std::optional<JudgeOptions>& judge = {}) const;
  /// The same for every system.
  [[nodiscard]] std::vector<TargetRuns> targets(const Calibration& calibration,
                                                const Context& context) const;
};

/// --prior and --prior-benchmark.
struct PriorArguments {
  std::vector<Input> sources;
  std::string benchmark;

  void declare(Options& options, std::string help);
  [[nodiscard]] PriorOptions prior_options() const;
};

/// What is known of the target, and how its tasks are chosen.
struct SessionArguments {
  SessionOptions session;
  PriorArguments prior;
  std::string prior_system;
  Input like;
  std::string like_system;

  /// --model, --harness, --date, --like, --guarantee and the prior.
  void declare_target(Options& options,
                      std::string harness_help = "The target's harness, as a hint");
  /// --select, and those of `declare_task_limits`.
  void declare_selection(Options& options);
  /// --per-dollar and --exclude.
  void declare_task_limits(Options& options);
  void declare_stopped_early(Options& options);

  /// Reads the prior, the results of --like and the files of excluded tasks. Without
  /// --prior-system, the target's name in the prior's source is taken from its `results`, whose
  /// reading options apply to --like too.
  [[nodiscard]] SessionOptions resolve(const Calibration& calibration, std::uint64_t seed,
                                       const SourceArguments& results = {},
                                       std::vector<std::string>* warnings = nullptr) const;
};

/// What to estimate besides the total.
struct BreakdownArguments {
  std::optional<std::string> by;
  Breakdown breakdown;

  void declare(Options& options);
  [[nodiscard]] Breakdown resolve() const;
};

/// The positional CAL.
void declare_calibration(Options& options, Input& calibration, bool takes_suite = false);
inline constexpr std::string_view suite_help = "; or several, as A,B or a suite file";
std::shared_ptr<const Calibration> calibration_of(const Input& input);
bool is_proxy_calibration(const Input& input);
std::shared_ptr<const ProxyCalibration> proxy_calibration_of(const Input& input);

InputCounts used_and_broken(std::span<const Run> runs);

/// Whether --like gives results. A reference's name prevails over a file's.
bool names_results(const Input& like, const Calibration& calibration);

/// The tasks in a file such as `--tasks` takes.
std::vector<TaskInfo> listed_tasks(const Input& input);

void declare_deterministic(Options& options, bool& deterministic);
/// Each value is a task id, or a file of them such as `plan` writes.
std::vector<std::string> excluded_tasks(const std::vector<std::string>& values,
                                        const std::function<bool(const std::string&)>& is_task);

void declare_outcomes_only(Options& options, bool& outcomes_only);
void declare_level(Options& options, double& level);
void declare_floor(Options& options, std::optional<double>& floor, std::string help);
ExitCode gate_exit_code(GateResult result);
/// Success where there is no gate.
ExitCode gate_exit_code(const std::optional<FloorGate>& gate);
/// Calls `read`, with the option "system" in any error renamed to `option`.
auto with_system_option(std::string_view option, const auto& read) {
  try {
    return read();
  } catch (const Error& error) {
    throw Error(error.message([&](std::string_view name, std::string_view value) {
      return option_name(name == "system" ? option : name, value);
    }));
  }
}
void declare_rotation(Options& options, int& sets);
void declare_holdout(Options& options, std::optional<Holdout>& holdout, std::string help);

/// Warnings about the input come before those about the result.
void prepend_warnings(std::vector<std::string>& warnings, const std::vector<std::string>& first);

}  // namespace fewrun::commands
