#include "commands/loop_options.hpp"

#include <algorithm>

#include "fewrun/error.hpp"

namespace fewrun::commands {
namespace {

std::shared_ptr<live::Executor> executor_of(const LoopArguments& arguments) {
  if (arguments.executor == "local") {
    if (arguments.ray_address)
      fail("{} needs {}", option_name("ray_address"), option_name("executor", "ray"));
    return live::local_executor();
  }
  live::RayOptions ray = live::ray_options_from_environment();
  ray.cpus = arguments.ray_cpus;
  ray.gpus = arguments.ray_gpus;
  if (arguments.ray_address) ray.address = *arguments.ray_address;
  if (arguments.ray_runtime_env)
    ray.runtime_env = Json::parse(*arguments.ray_runtime_env, nullptr, false);
  return live::ray_executor(std::move(ray));
}

}  // namespace

void LoopArguments::declare(Options& options, bool counts_runs) {
  options.add("--budget", loop.budget_usd, "Start no task that would take spending past this",
              "DOLLARS");
  options
      .add(counts_runs ? "--max-runs" : "--max-tasks", loop.max_tasks,
           counts_runs ? "Stop after this many scored runs, of all candidates together"
                       : "Stop after this many scored tasks, counting second trials",
           "N")
      .at_least(1);
  options
      .add("--max-trials", max_trials,
           "The most trials of one task (default: 1 if nothing limits the run; else the "
           "references', at least 2 for `compare` and `race`; 3 a day for `watch`)",
           "N")
      .at_least(1);
  options.add("-j,--jobs", loop.jobs, "Commands to keep running", "N").at_least(1);
  options.add("--cost-per-task", loop.cost_per_task,
              "What to charge for a run that reports no cost", "DOLLARS");
  options.add("--grade-cmd", grade_command, "Grades what the command left in {out}", "TEMPLATE")
      .of_kind(Kind::words);
  options.add("--regrade", loop.regrade, "Grade the finished runs again, without repeating them");
  options.add("--exit-code", loop.scoring.exit_code,
              "Score by exit code: 0 passes, 1 to 124 fail, others are errors");
  options.add("--timeout", loop.timeout_seconds,
              "End a command, with all that it started, after this long", "SECONDS");
  options.add("--on-timeout", on_timeout, "What a time-out counts as", "WHAT")
      .one_of({"fail", "error"});
  options.add("--retries", loop.retries, "Further attempts at a task after an infrastructure error",
              "N");
  options.add("--retry-delay", loop.retry_seconds, "Pause before a first retry; it doubles",
              "SECONDS");
  options
      .add("--max-errors", loop.max_errors, "Stop after this many infrastructure errors in a row",
           "N")
      .at_least(1);
  options.add("--same-system", loop.commands_may_change,
              "The agent is the one that began the folder, whatever changed; also pools results "
              "whose settings differ");
  options.add("--executor", executor, "Where commands run", "NAME").one_of({"local", "ray"});
  options.add("--ray-address", ray_address,
              "Ray's dashboard (default: $RAY_ADDRESS, or http://127.0.0.1:8265)", "URL");
  options.add("--ray-cpus", ray_cpus, "CPUs that Ray reserves for each task", "N");
  options.add("--ray-gpus", ray_gpus, "GPUs that Ray reserves for each task", "N");
  options.add("--ray-runtime-env", ray_runtime_env, "Ray's runtime_env for each task", "JSON")
      .of_kind(Kind::json);
}

live::LoopOptions LoopArguments::resolve(const Context& context, const SourceArguments& reading,
                                         report::LiveLine& line) const {
  live::LoopOptions resolved = loop;
  resolved.interrupted = context.watch_for_interruption();
  resolved.executor = executor_of(*this);
  resolved.scoring.timeouts_are_errors = on_timeout == "error";
  resolved.scoring.columns = reading.columns;
  resolved.scoring.metrics = reading.metrics;
  resolved.scoring.numbers = reading.evidence;
  resolved.on_error = [&line](const std::string& message) { line.note(message); };
  return resolved;
}

int LoopArguments::trials_allowed(int usual, bool has_a_goal) const {
  return max_trials.value_or(has_a_goal || loop.max_tasks || loop.budget_usd ? usual : 1);
}

live::TaskCommand LoopArguments::task_command(std::string_view run, std::string harness) const {
  return {live::split_command(run), live::split_command(grade_command), std::move(harness)};
}

void count_results_table(long scored, long broken, InputAccount& account) {
  ++account.files.read;
  ++account.files.used;
  account.runs.read += scored + broken;
  account.runs.used += scored;
  account.runs.broken += broken;
}

void count_results_table(std::span<const Session> sessions, InputAccount& account) {
  long scored = 0;
  long broken = 0;
  for (const Session& session : sessions) {
    for (const Run& run : session.runs()) ++(run.score ? scored : broken);
  }
  count_results_table(scored, broken, account);
}

}  // namespace fewrun::commands
