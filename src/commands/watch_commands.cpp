#include "commands/agent_options.hpp"
#include "commands/calibration_choice.hpp"
#include "commands/report_file.hpp"
#include "fewrun/error.hpp"
#include "fewrun/watch.hpp"

namespace fewrun::commands {
namespace {

struct WatchCommand final : Operation {
  Input tasks;
  SourceArguments results;
  AgentArguments agent;
  TargetInfo known;
  LoopArguments loop;
  WatchOptions watching;
  MarkdownFile markdown;
  ReportFile page;

  void declare(Options& options) override {
    options.add("TASKS", tasks, "The list of today's tasks, or a calibration")
        .of_kind(Kind::calibration)
        .required();
    options.add("RESULTS", results.inputs, "A night's finished results, in place of --cmd");
    options
        .add("--history", watching.history,
             "The folder that keeps every day; made if there is none", "DIR")
        .required();
    agent.declare(options);
    options.add("--system", watching.system,
                "Today's version, such as a commit (default: the date)", "VERSION");
    options.add("--accept", watching.accept,
                "Take the change that was found, or that today finds, for the baseline");
    options
        .add("--margin", watching.margin,
             "The drop to rule out (default: 110 over the root of the number of tasks, from 4 to "
             "25)",
             "POINTS")
        .of_kind(Kind::points);
    options.add("--harness", known.harness,
                "Whose flags {select} stands for; without --cmd, whose ready template to run",
                "NAME");
    options.add("--model", known.model, "The model for that template", "NAME");
    options.add("--no-traces", watching.outcomes_only, "Neither keep nor quote traces");
    declare_level(options, watching.level);
    page.declare(options);
    markdown.declare(options);
    loop.declare(options);
    results.declare_benchmark_to_read(options);
    results.declare_errors_as_failures(options);
    results.declare_score_choice(options);
  }

  Output run(const Context& context) override {
    page.check(watching.history);
    markdown.check(watching.history);
    const bool is_live = agent.command || !known.harness.empty();
    if (is_live && !results.inputs.empty()) fail("give either RESULTS or {}", option_name("cmd"));
    const auto opened = calibration_or_stand_in(tasks);
    watching.seed = context.seed;
    watching.max_trials = loop.max_trials;
    watching.errors_as_failures = results.errors_as_failures;
    report::LiveLine line;
    watching.on_progress = [&](const Estimate& latest, int runs, const live::LoopStatus& status) {
      const RunStep step{.tasks_run = runs, .estimate = latest};
      line.show(report::run_line(runs > 0 ? &step : nullptr, status), runs);
    };
    std::optional<Contender> today;
    std::vector<std::string> warnings;
    if (is_live) {
      today = agent.resolve(*opened, known, loop);
      watching.loop = loop.resolve(context, results, line);
    } else if (!results.inputs.empty()) {
      TargetRuns night = night_of(*opened, context);
      warnings = night.warnings;
      today = std::move(night);
    }
    WatchResult result = watch(opened, today, watching);
    prepend_warnings(result.warnings, warnings);
    if (result.loop)
      count_results_table(result.days.back().runs, result.loop->status.broken, context.inputs);
    ExitCode exit_code =
        result.days.back().verdict == DayVerdict::worse ? ExitCode::gate_failed : ExitCode::success;
    if (result.loop && result.loop->reason == live::StopReason::interrupted)
      exit_code = ExitCode::interrupted;
    Output output{report::watch_json(result), report::watch_text(result), exit_code};
    output = markdown.beside(std::move(output), [&] { return report::watch_markdown(result); });
    return page.beside(std::move(output),
                       [result = std::move(result)] { return report::watch_page(result); });
  }

  /// --system names the version, and picks a system only where the results hold several.
  TargetRuns night_of(const Calibration& opened, const Context& context) {
    results.read_pipes();
    results.keep_traces = !watching.outcomes_only;
    results.same_system = loop.loop.commands_may_change;
    try {
      return results.target_runs(opened, context);
    } catch (const Error& error) {
      if (watching.system.empty() || error.option() != "system") throw;
    }
    results.system = watching.system;
    return results.target_runs(opened, context);
  }
};

}  // namespace

std::vector<Command> watch_commands() {
  return {{"watch", "Say each day whether the agent is like yesterday's, from a few runs",
           "fewrun watch tasks.txt --cmd './one.sh {task}' --history history",
           make_operation<WatchCommand>,
           "--cmd --history --system --accept --jobs --max-tasks --report"}};
}

}  // namespace fewrun::commands
