#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fewrun/judge.hpp"
#include "fewrun/suite.hpp"

// Live runs: `run_live` chooses tasks, starts a command on each and updates the estimate until it
// reaches a limit. Namespace `live` holds the parts that a live comparison shares: the command, the
// executor that runs it and the loop's options. An attempt is one try at a task. See docs/run.md.

namespace fewrun {

namespace live {

/// A command line, as a program and its arguments.
using Words = std::vector<std::string>;

/// Splits at spaces, honouring quotes and backslashes as a POSIX shell does, and expands nothing.
/// Throws on an open quote and on an unquoted `|`, `&`, `;`, `<` or `>`.
Words split_command(std::string_view line);

/// The command templates that run and grade one task. They are split into words before any
/// placeholder is filled, so a value is always part of exactly one argument:
///
///   {task}    the task's id
///   {out}     an empty folder for this attempt's files
///   {name}    a name unique to this attempt, of lower-case letters, digits and dashes
///   {grading} 1, and one more each time the grader runs again, for graders that cache by name
///   {benchmark} the benchmark's name
///   {candidate} in a race, the candidate's name; and in a sweep, {FACTOR} for each factor's level
///   {select}  as a word of its own: the flags with which `harness` picks the task
struct TaskCommand {
  Words run;
  Words grade;          ///< Started after `run` succeeds, with the same values. May be empty.
  std::string harness;  ///< The harness whose flags {select} expands to.
  /// The command without the words that only spell out the benchmark. A resumed run must have the
  /// same. Empty if that is `run`.
  Words identity;
  /// How many tasks {select} may pick for one start. Their results must then be files in {out}. It
  /// counts as 1 with a grader, a time-out or scoring by exit code, and for a retry.
  int batch = 1;
};

/// Returns a harness's built-in template, with the user's `arguments` inserted. `model` is passed
/// to the harness unless `arguments` name one. `benchmark` picks the data set for the harnesses
/// that must be told one; no name means SWE-bench Verified. Throws if the harness
/// is not known to run the benchmark and `arguments` name no data set, or only writes a patch and
/// `grade` is empty.
TaskCommand harness_command(std::string_view harness, const Words& arguments,
                            std::string_view model, Words grade, std::string_view benchmark = {});

/// Decides where commands run. The functions below create one.
class Executor;

/// Runs commands on this machine, each under its own supervisor process.
std::shared_ptr<Executor> local_executor();

struct RayOptions {
  std::string address = "http://127.0.0.1:8265";  ///< The dashboard, which serves the Jobs API.
  std::string token;
  /// CPUs reserved for each job. With 0, Ray would put every job on its head node.
  double cpus = 1;
  double gpus = 0;
  Json runtime_env = Json::object();
};

/// Reads the address and token from where Ray's own client does: RAY_API_SERVER_ADDRESS or
/// RAY_ADDRESS; and RAY_AUTH_TOKEN, the file RAY_AUTH_TOKEN_PATH or ~/.ray/auth_token.
RayOptions ray_options_from_environment();

/// Runs commands as Ray jobs. No shared file system is needed: results come back in the job's log.
std::shared_ptr<Executor> ray_executor(RayOptions options);

/// How a finished command is turned into a score.
struct ScoringOptions {
  /// If the command reports no score, take exit code 0 as a pass and 1 to 124 as a failure. As with
  /// `git bisect run`, higher codes mean that the task could not be tried.
  bool exit_code = false;
  /// By default a command that runs out of time has failed its task, since dropping slow runs would
  /// flatter the score.
  bool timeouts_are_errors = false;
  bool with_traces = false;          ///< Also turn the traces in {out} into vectors.
  std::vector<std::string> columns;  ///< These two are as in `Source`, for the files in {out}.
  std::vector<std::string> metrics;
  std::vector<std::string> numbers;  ///< The evidence to read from result lines and tables.
  /// Stands in for `load_target` on the files of an attempt at this task, and grades its traces.
  /// Optional.
  std::function<TargetRuns(const Source& out, const std::string& task)> load_and_grade;

  /// The highest exit code that does not mean an infrastructure error.
  [[nodiscard]] int highest_verdict_code() const { return exit_code ? 124 : 0; }
};

enum class StopReason {
  goal,
  budget,
  max_tasks,
  no_tasks_left,
  interrupted,
  unscored,  ///< The tasks without a score keep the goal out of reach.
  max_runs,  ///< A race's `LoopOptions::max_tasks`, which counts all candidates' runs.
};

/// The reason's own name, such as "max_tasks".
std::string_view stop_reason_name(StopReason reason);

struct LoopStatus {
  int running = 0;         ///< Attempts under way.
  int broken = 0;          ///< Attempts that hit an infrastructure error, in this call or earlier.
  int reused = 0;          ///< Scored attempts that the folder held before this call.
  double charged_usd = 0;  ///< The budget used: reported costs, plus estimates for the rest.
  bool has_fresh_pass = false;  ///< Whether a run that this call started scored above 0.
};

struct LoopOptions {
  std::filesystem::path folder;        ///< Holds the journal, the results and each attempt's files.
  std::shared_ptr<Executor> executor;  ///< Null means `local_executor()`.
  int jobs = 1;                        ///< How many commands may run at once.
  /// Stop once this many tasks have a score; a second trial counts as another task. Like the
  /// budget, this includes earlier calls' runs.
  std::optional<int> max_tasks;
  std::optional<double> budget_usd;
  std::optional<double> cost_per_task;  ///< Dollars charged for a run that reports no cost.
  std::optional<double> timeout_seconds;
  ScoringOptions scoring;
  int retries = 2;             ///< Further attempts at a task after infrastructure errors.
  double retry_seconds = 0.5;  ///< The wait before a task's first retry; doubles each time.
  /// The loop stops after this many infrastructure errors in a row. With the default retries, one
  /// task can cause only three, so it takes three tasks to reach the default.
  int max_errors = 7;
  /// The agent is the one that began the folder, although its command or files may have changed.
  /// Only then can a gate pass on the runs of earlier calls alone.
  bool commands_may_change = false;
  bool regrade = false;  ///< Run the grader again on every run that it has scored.
  /// Polled often. Once it returns true, running commands are ended and the loop returns. Optional.
  std::function<bool()> interrupted;
  /// Called with each infrastructure error as it happens. Optional.
  std::function<void(const std::string& message)> on_error;
};

struct LoopResult {
  StopReason reason = StopReason::goal;
  LoopStatus status;
  std::vector<std::string> warnings;
};

}  // namespace live

/// The estimate just after one task's result was counted.
struct RunStep {
  std::string task;
  double task_score = 0;
  int tasks_run = 0;
  Estimate estimate;
  std::optional<double> spent_usd;  ///< The total so far, over the runs whose cost is known.
  std::string benchmark;            ///< The task's; empty outside a suite.
};

struct RunOptions {
  live::TaskCommand command;
  live::LoopOptions loop;
  /// Stop once the interval's half-width is at most this, as a fraction.
  std::optional<double> until;
  double level = 0.9;  ///< The interval's nominal coverage.
  /// Called after every change; `latest` is null before the first result. Optional.
  std::function<void(const RunStep* latest, const live::LoopStatus& status)> on_progress;
  /// Stop once the score is safely above or below this, allowing for a look after every task. The
  /// session is then one `for_gate`.
  std::optional<double> at_least;
  /// Called before anything is spent, if one pass will probably not reach `until`. Optional.
  std::function<void(const std::string& warning)> on_out_of_reach;
  /// Grades each run as it ends. What that costs is part of the run's cost.
  std::optional<JudgeOptions> judge;
  std::string system;  ///< The target's name, for the results and the reports. Optional.
};

struct RunResult {
  Session session;
  EstimateResult estimate;  ///< Its warnings include the loop's.
  std::vector<RunStep> history;
  live::StopReason reason = live::StopReason::goal;
  live::LoopStatus status;
  std::filesystem::path folder;
};

/// Chooses tasks, runs the command on each and updates `session`, until a limit is reached. Called
/// again with the same folder and an equal session, it resumes.
RunResult run_live(Session session, const RunOptions& options);

struct SuiteRun {
  std::vector<Session> sessions;
  SuiteEstimate estimate;
  std::vector<RunStep> history;  ///< Its estimates are of the mean.
  live::StopReason reason = live::StopReason::goal;
  live::LoopStatus status;
  std::filesystem::path folder;
};

/// As `run_live`, with one journal and one set of limits. `commands` replace `options.command`.
SuiteRun run_suite(Suite suite, std::vector<Session> sessions,
                   std::span<const live::TaskCommand> commands, const RunOptions& options);

namespace report {

/// Has the keys of `estimate_json`, plus `stopped`, `charged_usd`, `broken_runs`, `reused_runs`,
/// `out` and `history`.
Json run_json(const RunResult& result);
std::string run_text(const RunResult& result);
/// The HTML report.
std::string run_page(const RunResult& result);

/// The JSON keys that `run` and a live `compare` share.
Json loop_json(live::StopReason reason, const live::LoopStatus& status);
/// Says why the loop stopped. `goal` is the text to use for `StopReason::goal`.
std::string stop_text(live::StopReason reason, const live::LoopStatus& status,
                      std::string_view goal);

std::string run_stop_text(const RunResult& result);
/// The progress line shown during a run. `latest` is null before the first result.
std::string run_line(const RunStep* latest, const live::LoopStatus& status);
/// The last part of the progress line: dollars charged, attempts running and errors.
std::string activity_text(const live::LoopStatus& status);

Json suite_run_json(const SuiteRun& result);
std::string suite_run_text(const SuiteRun& result);
std::string suite_run_page(const SuiteRun& result);

}  // namespace report

}  // namespace fewrun
