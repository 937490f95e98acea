#include <algorithm>

#include "cli/command.hpp"
#include "cli/loop_options.hpp"
#include "cli/report_option.hpp"
#include "cli/shared_options.hpp"
#include "core/file_io.hpp"
#include "fewrun/compare.hpp"
#include "fewrun/error.hpp"
#include "report/live.hpp"

namespace fewrun::cli {
namespace {

live::TaskCommand command_or_template(const Arguments& arguments) {
  live::TaskCommand command = task_command_from(arguments, "--cmd");
  if (arguments.has("--cmd")) {
    if (arguments.has("--harness-args")) fail("--harness-args is for a template, not for --cmd");
    return command;
  }
  if (!arguments.has("--harness")) fail("give --cmd, or --harness for a ready template");
  return live::harness_command(command.harness,
                               live::split_command(arguments.text("--harness-args")),
                               arguments.text("--model"), command.grade);
}

Output live_run_command(const Arguments& arguments) {
  const ReportFile report_file(arguments);
  const auto calibration = calibration_from(arguments);
  SessionOptions session = session_options_from(arguments, *calibration);
  session.per_dollar = !arguments.has("--no-per-dollar");
  report::LiveLine line;
  const RunResult result = run_live(
      Session(calibration, session),
      {.command = command_or_template(arguments),
       .loop = loop_options_from(arguments, line),
       .until = until_from(arguments),
       .level = level_from(arguments),
       .on_progress = [&](const RunStep* latest, const live::LoopStatus& status) {
         line.show(report::run_line(latest, status), latest != nullptr ? latest->tasks_run : 0);
       }});
  Output output{
      report::run_json(result), report::run_text(result),
      result.reason == live::StopReason::interrupted ? exit_interrupted : ExitCode::success};
  return report_file.beside(std::move(output), [&] { return report::run_page(result); });
}

/// A and B: each is its command, or else the next of the paths given.
std::vector<Contender> contenders_from(const Arguments& arguments) {
  const std::vector<std::string>& paths = arguments.texts("RESULTS");
  if (std::ssize(paths) + int(arguments.has("--cmd-a")) + int(arguments.has("--cmd-b")) != 2) {
    fail("give two systems: results A and B, --cmd-a and B's results, or --cmd-a and --cmd-b");
  }
  std::vector<Contender> contenders;
  auto path = paths.begin();
  for (const std::string side : {"a", "b"}) {
    if (arguments.has("--cmd-" + side)) {
      contenders.emplace_back(task_command_from(arguments, "--cmd-" + side));
      continue;
    }
    Source source = source_from(arguments, "RESULTS");
    source.paths = {*path++};
    source.system = arguments.text("--system-" + side);
    source.with_traces = false;
    try {
      contenders.emplace_back(load_target(source));
    } catch (const Error& error) {
      const std::string_view message = error.what();
      fail("{}{}", message, message.ends_with("--system") ? "-" + side : "");
    }
  }
  return contenders;
}

ExitCode gate_exit_code(const CompareResult& result) {
  if (result.loop && result.loop->reason == live::StopReason::interrupted) return exit_interrupted;
  if (result.judgement.verdict == Verdict::worse) return ExitCode::gate_failed;
  if (result.judgement.verdict == Verdict::undecided) return ExitCode::gate_undecided;
  return ExitCode::success;
}

Output compare_command(const Arguments& arguments) {
  const ReportFile report_file(arguments);
  const auto calibration = calibration_from(arguments);
  const std::vector<Contender> contenders = contenders_from(arguments);
  const SessionOptions choosing = session_options_from(arguments, *calibration);
  report::LiveLine line;
  CompareOptions options{
      .comparison = {.level = level_from(arguments),
                     .margin = *arguments.number("--margin") / 100,
                     .per_dollar = choosing.per_dollar,
                     .excluded = choosing.excluded,
                     .seed = choosing.seed},
      .last_look = arguments.has("--final"),
      .next_tasks = arguments.integer("--next").value_or(0),
      .errors_as_failures = arguments.has("--errors-as-failures"),
      .on_progress = [&](const Judgement& latest, const live::LoopStatus& status) {
        line.show(report::compare_line(latest, status), latest.tasks_paired);
      }};
  if (arguments.texts("RESULTS").size() < 2) options.loop = loop_options_from(arguments, line);
  const CompareResult result = compare(calibration, contenders[0], contenders[1], options);

  Output output{report::compare_json(result), report::compare_text(result), gate_exit_code(result)};
  if (arguments.text("--markdown") == "-") {
    output.text = report::compare_markdown(result);
  } else if (arguments.has("--markdown")) {
    write_file_atomically(arguments.text("--markdown"), report::compare_markdown(result));
  }
  return report_file.beside(std::move(output), [&] { return report::compare_page(result); });
}

Options run_command_options() {
  Options target = target_options();
  std::ranges::find(target, "--harness", &Option::names)->help =
      "The target's harness; without --cmd, also whose ready template to run";
  return joined(
      {{calibration_option(),
        {"--cmd", "Runs one task; {task} is its id and {out} a folder for its files", "TEMPLATE"},
        {.names = "--out",
         .help = "Folder for the results; the same command resumes from it",
         .value_name = "DIR",
         .required = true},
        {"--until", "Stop once the interval is ± this many points", "POINTS"},
        {"--harness-args", "Further arguments for the template of --harness", "WORDS"},
        level_option(),
        report_option()},
       loop_options(),
       selection_options(),
       {{"--no-per-dollar", "Choose by information per task even where costs are known", "",
         Arity::flag}},
       target});
}

Options compare_command_options() {
  Options choosing = selection_options();
  std::erase_if(choosing, [](const Option& option) { return option.names == "--select"; });
  return joined(
      {{calibration_option(),
        {.names = "RESULTS",
         .help = "A's results, then B's; leave out those of a system that has a command",
         .arity = Arity::many},
        {"--margin", "A difference within this is equivalence", "POINTS", Arity::one, "2"},
        level_option("0.95"),
        report_option(),
        {"--markdown", "Write a summary for a pull request; - is stdout", "FILE"},
        {"--system-a", "A, where its results hold several systems", "NAME"},
        {"--system-b", "B, where its results hold several systems", "NAME"},
        target_benchmark_option(),
        {"--errors-as-failures",
         "Score 0 for broken runs, and for tasks that a command keeps breaking on", "",
         Arity::flag},
        {"--final", "The results' size was fixed in advance and they will not grow", "",
         Arity::flag},
        {"--next", "Suggest this many tasks to add to the results", "N"},
        {"--cmd-a", "Runs one task with A, as --cmd of `run`", "TEMPLATE"},
        {"--cmd-b", "Runs one task with B", "TEMPLATE"},
        {"--out", "Folder for the commands' results; the same command resumes from it", "DIR"},
        {"--harness", "Whose flags {select} stands for in the commands", "NAME"}},
       loop_options(),
       choosing});
}

}  // namespace

std::vector<Command> live_commands() {
  return {{"run", "Choose tasks, run them and stop when the estimate is good enough",
           "fewrun run swe-bench-verified --cmd './one.sh {task}' --until 3 --budget 50 --out run1",
           run_command_options(), live_run_command},
          {"compare", "Say whether A is better than B, from results or by running them",
           "fewrun compare swe-bench-verified --cmd-a './one.sh {task}' last-full-run/ --out gate",
           compare_command_options(), compare_command}};
}

}  // namespace fewrun::cli
