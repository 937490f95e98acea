#include "cli/loop_options.hpp"

#include <atomic>
#include <csignal>

#include "fewrun/error.hpp"

namespace fewrun::cli {
namespace {

std::atomic<bool> stop_was_asked = false;

void catch_interruptions() {
  struct sigaction action{};
  action.sa_handler = [](int) { stop_was_asked = true; };
  action.sa_flags = SA_RESTART | SA_RESETHAND;  // A second Ctrl-C ends the program at once.
  for (const int number : {SIGINT, SIGTERM}) sigaction(number, &action, nullptr);
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on file size is then an error, as a full disk is.
}

std::shared_ptr<live::Executor> executor_from(const Arguments& arguments) {
  if (arguments.text("--executor") == "local") {
    if (arguments.has("--ray-address")) fail("--ray-address needs --executor ray");
    return live::local_executor();
  }
  live::RayOptions ray = live::ray_options_from_environment();
  ray.cpus = *arguments.number("--ray-cpus");
  ray.gpus = *arguments.number("--ray-gpus");
  if (arguments.has("--ray-address")) ray.address = arguments.text("--ray-address");
  if (arguments.has("--ray-runtime-env")) {
    ray.runtime_env = Json::parse(arguments.text("--ray-runtime-env"), nullptr, false);
  }
  return live::ray_executor(std::move(ray));
}

}  // namespace

Options loop_options() {
  const live::LoopOptions defaults;
  return {
      {"--budget", "Start no task that would take spending past this", "DOLLARS"},
      {"--max-tasks", "Stop after this many scored tasks", "N"},
      {"-j,--jobs", "Commands to keep running", "N", Arity::one, "1"},
      {"--cost-per-task", "What to charge for a run that reports no cost", "DOLLARS"},
      {"--grade-cmd", "Grades what the command left in {out}", "TEMPLATE"},
      {"--regrade", "Grade the finished runs again, without repeating them", "", Arity::flag},
      {"--exit-code", "Score by exit code: 0 passes, 1 to 124 fail, others are errors", "",
       Arity::flag},
      {"--timeout", "End a command, with all that it started, after this long", "SECONDS"},
      {"--on-timeout", "What a time-out counts as", "WHAT", Arity::one, "fail", {"fail", "error"}},
      {"--retries", "Further attempts at a task after an infrastructure error", "N", Arity::one,
       std::to_string(defaults.retries)},
      {"--retry-delay", "Pause before a first retry; it doubles", "SECONDS", Arity::one,
       fmt::to_string(defaults.retry_seconds)},
      {"--max-errors", "Stop after this many infrastructure errors in a row", "N", Arity::one,
       std::to_string(defaults.max_errors)},
      {"--same-system", "Resume although the command has changed", "", Arity::flag},
      {"--executor", "Where commands run", "NAME", Arity::one, "local", {"local", "ray"}},
      {"--ray-address", "Ray's dashboard (default: $RAY_ADDRESS, or http://127.0.0.1:8265)", "URL"},
      {"--ray-cpus", "CPUs that Ray reserves for each task", "N", Arity::one, "1"},
      {"--ray-gpus", "GPUs that Ray reserves for each task", "N", Arity::one, "0"},
      {"--ray-runtime-env", "Ray's runtime_env for each task", "JSON"}};
}

live::LoopOptions loop_options_from(const Arguments& arguments, report::LiveLine& line) {
  catch_interruptions();
  return {.folder = arguments.text("--out"),
          .executor = executor_from(arguments),
          .jobs = *arguments.integer("--jobs", 1),
          .max_tasks = arguments.integer("--max-tasks", 1),
          .budget_usd = arguments.number("--budget"),
          .cost_per_task = arguments.number("--cost-per-task"),
          .timeout_seconds = arguments.number("--timeout"),
          .scoring = {.exit_code = arguments.has("--exit-code"),
                      .timeouts_are_errors = arguments.text("--on-timeout") == "error"},
          .retries = *arguments.integer("--retries"),
          .retry_seconds = *arguments.number("--retry-delay"),
          .max_errors = *arguments.integer("--max-errors", 1),
          .commands_may_change = arguments.has("--same-system"),
          .regrade = arguments.has("--regrade"),
          .interrupted = [] { return stop_was_asked.load(); },
          .on_error = [&line](const std::string& message) { line.note(message); }};
}

live::TaskCommand task_command_from(const Arguments& arguments, std::string_view key) {
  return {.run = live::split_command(arguments.text(key)),
          .grade = live::split_command(arguments.text("--grade-cmd")),
          .harness = arguments.text("--harness")};
}

}  // namespace fewrun::cli
