#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fewrun/estimate.hpp"

namespace fewrun {

namespace live {

using Words = std::vector<std::string>;

/// Splits at spaces, honouring quotes and backslashes as a POSIX shell does, and expands nothing.
/// Throws on an open quote and on an unquoted `|`, `&`, `;`, `<` or `>`.
Words split_command(std::string_view line);

/// What runs one task. Templates are split into words before any placeholder is filled, so a value
/// is always part of exactly one argument:
///
///   {task}    the task's id
///   {out}     an empty folder for this attempt's files
///   {name}    a name unique to this attempt, of lower-case letters, digits and dashes
///   {grading} 1, and one more each time the grader runs again, for graders that cache by name
///   {select}  as a word of its own: the flags with which `harness` picks the task
struct TaskCommand {
  Words run;
  Words grade;          ///< Started after `run` succeeds, with the same values. May be empty.
  std::string harness;  ///< For {select}.
};

/// The ready template of a harness. `arguments` are the user's own for it; `model` is passed on
/// unless they name one. Throws where the harness only writes a patch and `grade` is empty.
TaskCommand harness_command(std::string_view harness, const Words& arguments,
                            std::string_view model, Words grade);

class Executor;

/// Child processes of this machine, each under a supervisor of its own.
std::shared_ptr<Executor> local_executor();

struct RayOptions {
  std::string address = "http://127.0.0.1:8265";  ///< Of the dashboard, which serves the Jobs API.
  std::string token;
  double cpus = 1;  ///< Reserved for each job. With none, Ray would put them all on its head node.
  double gpus = 0;
  Json runtime_env = Json::object();
};

/// The address and token where Ray's own client looks for them: RAY_API_SERVER_ADDRESS or
/// RAY_ADDRESS; and RAY_AUTH_TOKEN, the file RAY_AUTH_TOKEN_PATH or ~/.ray/auth_token.
RayOptions ray_options_from_environment();

/// Jobs of a Ray cluster. It needs no shared file system: results come back in the job's log.
std::shared_ptr<Executor> ray_executor(RayOptions options);

struct ScoringOptions {
  /// Without a reported score, exit code 0 is a pass and 1 to 124 a failure. As for `git bisect
  /// run`, higher codes say that the task could not be tried.
  bool exit_code = false;
  /// By default a command that runs out of time has failed its task, since dropping slow runs would
  /// flatter the score.
  bool timeouts_are_errors = false;
  bool with_traces = false;

  [[nodiscard]] int highest_verdict_code() const { return exit_code ? 124 : 0; }
};

enum class StopReason { goal, budget, max_tasks, no_tasks_left, interrupted };

/// "goal", "budget", "max_tasks", "no_tasks_left" or "interrupted".
std::string_view stop_reason_name(StopReason reason);

struct LoopStatus {
  int running = 0;
  int broken = 0;          ///< Attempts, over the folder's whole life.
  int reused = 0;          ///< Scored attempts that the folder held already.
  double charged_usd = 0;  ///< Against the budget: reported costs, and stand-ins for the others.
};

struct LoopOptions {
  std::filesystem::path folder;
  std::shared_ptr<Executor> executor;  ///< This machine, if null.
  int jobs = 1;
  std::optional<int> max_tasks;  ///< With a score. Like the budget, it spans every resumption.
  std::optional<double> budget_usd;
  std::optional<double> cost_per_task;  ///< Of a run that reports none.
  std::optional<double> timeout_seconds;
  ScoringOptions scoring;
  int retries = 2;
  double retry_seconds = 0.5;  ///< Doubles with each retry of a task.
  /// Infrastructure errors in a row that end the run. By default it takes three tasks to reach it.
  int max_errors = 7;
  bool commands_may_change = false;
  bool regrade = false;  ///< Run the grader again on every run that it has scored.
  /// Asked often. Once it says yes, running commands are ended and the loop returns. May be empty.
  std::function<bool()> interrupted;
  /// Told of each infrastructure error as it happens. May be empty.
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
  std::optional<double> spent_usd;  ///< So far, over the runs whose cost is known.
};

struct RunOptions {
  live::TaskCommand command;
  live::LoopOptions loop;
  /// Stop once the interval's half-width is at most this, as a fraction.
  std::optional<double> until;
  double level = 0.9;
  /// Told of every change; `latest` is null before the first result. May be empty.
  std::function<void(const RunStep* latest, const live::LoopStatus& status)> on_progress;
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

namespace report {

/// As `estimate_json`, and `stopped`, `charged_usd`, `broken_runs`, `reused_runs`, `out` and
/// `history`.
Json run_json(const RunResult& result);
std::string run_text(const RunResult& result);

/// The keys that every live command shares.
Json loop_json(live::StopReason reason, const live::LoopStatus& status);
/// Why the loop stopped, in words; `goal` says what it was after.
std::string stop_text(live::StopReason reason, const live::LoopStatus& status,
                      std::string_view goal);

/// The live line. `latest` is null before the first result.
std::string run_line(const RunStep* latest, const live::LoopStatus& status);
/// Its end: spending, and what is under way.
std::string activity_text(const live::LoopStatus& status);

std::string run_page(const RunResult& result);

}  // namespace report

}  // namespace fewrun
