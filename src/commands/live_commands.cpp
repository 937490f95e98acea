#include <algorithm>
#include <array>

#include "commands/loop_options.hpp"
#include "commands/report_file.hpp"
#include "commands/shared_options.hpp"
#include "core/file_io.hpp"
#include "fewrun/compare.hpp"
#include "fewrun/error.hpp"
#include "methods/method.hpp"

namespace fewrun::commands {
namespace {

/// Accounts for the runs that a command gave as for the table that now holds them.
void count_results_table(const Session& session, InputAccount& account) {
  ++account.files.read;
  ++account.files.used;
  for (const Run& run : session.runs()) {
    ++account.runs.read;
    ++(run.score ? account.runs.used : account.runs.broken);
  }
}

struct RunCommand final : Operation {
  Input calibration;
  std::optional<std::string> command;
  std::optional<std::string> harness_arguments;
  LoopArguments loop;
  SourceArguments reading;
  SessionArguments target;
  RunOptions running;
  bool no_per_dollar = false;
  std::optional<int> max_trials;
  ReportFile page;

  void declare(Options& options) override {
    declare_calibration(options, calibration);
    options
        .add("--cmd", command, "Runs one task; {task} is its id and {out} a folder for its files",
             "TEMPLATE")
        .of_kind(Kind::words);
    options
        .add("--out", loop.loop.folder, "Folder for the results; the same command resumes from it",
             "DIR")
        .required();
    options.add("--until", running.until, "Stop once the interval is ± this many points", "POINTS")
        .of_kind(Kind::points);
    options
        .add("--harness-args", harness_arguments, "Further arguments for the template of --harness",
             "WORDS")
        .of_kind(Kind::words);
    declare_level(options, running.level);
    page.declare(options);
    loop.declare(options);
    reading.declare_score_choice(options);
    target.declare_selection(options);
    options.add("--no-per-dollar", no_per_dollar,
                "Choose by information per task even where costs are known");
    options
        .add("--max-trials", max_trials,
             "The most trials of one task (default: as many as the references have, or 1 if "
             "nothing limits the run)",
             "N")
        .at_least(1);
    target.declare_target(options,
                          "The target's harness; without --cmd, also whose ready template to run");
  }

  Output run(const Context& context) override {
    page.check(loop.loop.folder);
    const auto opened = calibration_of(calibration);
    SessionOptions session = target.resolve(*opened, context.seed);
    session.per_dollar = !no_per_dollar;
    session.stops_early = running.until.has_value();
    const bool is_limited = running.until || loop.loop.max_tasks || loop.loop.budget_usd;
    session.max_trials = max_trials.value_or(is_limited ? opened->model->usual_trials() : 1);

    report::LiveLine line;
    running.command = command_or_template(*opened);
    running.loop = loop.resolve(context, reading, line);
    running.on_progress = [&](const RunStep* latest, const live::LoopStatus& status) {
      line.show(report::run_line(latest, status), latest != nullptr ? latest->tasks_run : 0);
    };
    const RunResult result = run_live(Session(opened, session), running);
    count_results_table(result.session, context.inputs);
    const bool interrupted = result.reason == live::StopReason::interrupted;
    return page.beside({report::run_json(result), report::run_text(result),
                        interrupted ? ExitCode::interrupted : ExitCode::success},
                       [&] { return report::run_page(result); });
  }

  [[nodiscard]] live::TaskCommand command_or_template(const Calibration& opened) const {
    const TargetInfo& known = target.session.target;
    if (command) {
      if (harness_arguments)
        fail("{} is for a template, not for {}", option_name("harness_args"), option_name("cmd"));
      return loop.task_command(*command, known.harness);
    }
    if (known.harness.empty())
      fail("give {}, or {} for a ready template", option_name("cmd"), option_name("harness"));
    return live::harness_command(known.harness, live::split_command(harness_arguments.value_or("")),
                                 known.model, live::split_command(loop.grade_command),
                                 opened.benchmark);
  }
};

ExitCode gate_exit_code(const CompareResult& result) {
  if (result.loop && result.loop->reason == live::StopReason::interrupted)
    return ExitCode::interrupted;
  if (result.judgement.verdict == Verdict::worse) return ExitCode::gate_failed;
  if (result.judgement.verdict == Verdict::undecided) return ExitCode::gate_undecided;
  return ExitCode::success;
}

struct CompareCommand final : Operation {
  struct Side {
    std::string system_option;
    std::string system;
    std::optional<std::string> command;
  };

  Input calibration;
  SourceArguments results;
  Side a{"system_a"};
  Side b{"system_b"};
  std::string harness;
  LoopArguments loop;
  SessionArguments choosing;
  CompareOptions comparing;
  std::optional<int> next_tasks;
  std::optional<std::filesystem::path> markdown;
  ReportFile page;

  void declare(Options& options) override {
    declare_calibration(options, calibration);
    options.add("RESULTS", results.inputs,
                "A's results, then B's; leave out those of a system that has a command");
    options
        .add("--margin", comparing.comparison.margin, "A difference within this is equivalence",
             "POINTS")
        .of_kind(Kind::points);
    declare_level(options, comparing.comparison.level);
    page.declare(options);
    options.add("--markdown", markdown, "Write a summary for a pull request; - is stdout", "FILE");
    options.add("--system-a", a.system, "A, where its results hold several systems", "NAME");
    options.add("--system-b", b.system, "B, where its results hold several systems", "NAME");
    results.declare_benchmark_to_read(options);
    results.declare_score_choice(options);
    options.add("--errors-as-failures", results.errors_as_failures,
                "Score 0 for broken runs, and for tasks that a command keeps breaking on");
    options.add("--final", comparing.last_look,
                "The results' size was fixed in advance and they will not grow");
    options.add("--next", next_tasks, "Suggest this many tasks to add to the results", "N");
    options.add("--cmd-a", a.command, "Runs one task with A, as --cmd of `run`", "TEMPLATE")
        .of_kind(Kind::words);
    options.add("--cmd-b", b.command, "Runs one task with B", "TEMPLATE").of_kind(Kind::words);
    options.add("--out", loop.loop.folder,
                "Folder for the commands' results; the same command resumes from it", "DIR");
    options.add("--harness", harness, "Whose flags {select} stands for in the commands", "NAME");
    loop.declare(options);
    choosing.declare_task_limits(options);
  }

  Output run(const Context& context) override {
    page.check(loop.loop.folder);
    if (markdown && markdown != "-") require_writable(*markdown, loop.loop.folder);
    const auto opened = calibration_of(calibration);
    if (std::ssize(results.inputs) + (a.command ? 1 : 0) + (b.command ? 1 : 0) != 2) {
      fail("give two systems: results A and B, {0} and B's results, or {0} and {1}",
           option_name("cmd_a"), option_name("cmd_b"));
    }
    const Contender first = contender(a, 0, *opened, context);
    const Contender second = contender(b, a.command ? 0 : 1, *opened, context);

    const SessionOptions limits = choosing.resolve(*opened, context.seed);
    comparing.comparison.per_dollar = limits.per_dollar;
    comparing.comparison.excluded = limits.excluded;
    comparing.comparison.seed = context.seed;
    comparing.next_tasks = next_tasks.value_or(0);
    comparing.errors_as_failures = results.errors_as_failures;
    report::LiveLine line;
    comparing.on_progress = [&](const Judgement& latest, const live::LoopStatus& status) {
      line.show(report::compare_line(latest, status), latest.tasks_paired);
    };
    if (a.command || b.command) comparing.loop = loop.resolve(context, results, line);
    const CompareResult result = compare(opened, first, second, comparing);

    if (a.command) count_results_table(result.a, context.inputs);
    if (b.command) count_results_table(result.b, context.inputs);

    Output output{report::compare_json(result), report::compare_text(result),
                  gate_exit_code(result)};
    if (markdown == "-") {
      output.text = report::compare_markdown(result);
    } else if (markdown) {
      write_file_atomically(*markdown, report::compare_markdown(result));
    }
    return page.beside(std::move(output), [&] { return report::compare_page(result); });
  }

  /// The side's command, or else the results at this place among those given.
  [[nodiscard]] Contender contender(const Side& side, int place, const Calibration& opened,
                                    const Context& context) const {
    if (side.command) return loop.task_command(*side.command, harness);
    SourceArguments own = results;
    own.inputs = {results.inputs[place]};
    own.system = side.system;
    own.same_system = loop.loop.commands_may_change;
    try {
      return own.target_runs(opened, context);
    } catch (const Error& error) {
      throw Error(error.message([&](std::string_view name, std::string_view value) {
        return option_name(name == "system" ? side.system_option : name, value);
      }));
    }
  }
};

}  // namespace

std::vector<Command> live_commands() {
  return {{"run", "Choose tasks, run them and stop when the estimate is good enough",
           "fewrun run swe-bench-verified --cmd './one.sh {task}' --until 3 --budget 50 --out run1",
           make_operation<RunCommand>},
          {"compare", "Say whether A is better than B, from results or by running them",
           "fewrun compare swe-bench-verified --cmd-a './one.sh {task}' last-full-run/ --out gate",
           make_operation<CompareCommand>}};
}

}  // namespace fewrun::commands
