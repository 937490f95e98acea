#include <ranges>

#include "commands/agent_options.hpp"
#include "commands/calibration_choice.hpp"
#include "commands/judge_options.hpp"
#include "commands/loop_options.hpp"
#include "commands/report_file.hpp"
#include "commands/suite_options.hpp"
#include "fewrun/error.hpp"
#include "methods/method.hpp"

namespace fewrun::commands {
namespace {

struct RunCommand final : Operation {
  Input calibration;
  AgentArguments agent;
  LoopArguments loop;
  SourceArguments reading;
  SessionArguments target;
  JudgeArguments judge;
  RunOptions running;
  AimArgument aim;
  bool no_per_dollar = false;
  MarkdownFile markdown;
  ReportFile page;

  void declare(Options& options) override {
    declare_calibration(options, calibration, true);
    agent.declare(options);
    options
        .add("--out", loop.loop.folder, "Folder for the results; the same command resumes from it",
             "DIR")
        .required();
    options.add("--until", running.until, "Stop once the interval is ± this many points", "POINTS")
        .of_kind(Kind::points);
    declare_floor(options, running.at_least,
                  "Stop once the score is safely above this (exit 0) or below it (1); else exit 3");
    declare_level(options, running.level);
    options.add("--system", running.system, "The target's name, for the results and the reports",
                "NAME");
    aim.declare(options);
    page.declare(options);
    markdown.declare(options);
    loop.declare(options);
    reading.declare_score_choice(options);
    target.declare_selection(options);
    options.add("--no-per-dollar", no_per_dollar,
                "Choose by information per task even where costs are known");
    target.declare_target(options,
                          "The target's harness; without --cmd, also whose ready template to run");
    judge.declare(options);
  }

  Output run(const Context& context) override {
    page.check(loop.loop.folder);
    markdown.check(loop.loop.folder);
    SessionOptions& shared = target.session;
    shared.per_dollar = !no_per_dollar;
    shared.stops_early = running.until || running.at_least;
    shared.for_gate = running.at_least.has_value();
    report::LiveLine line;
    running.on_progress = [&](const RunStep* latest, const live::LoopStatus& status) {
      line.show(report::run_line(latest, status), latest != nullptr ? latest->tasks_run : 0);
    };
    running.on_out_of_reach = [&](const std::string& warning) { line.note("warning: " + warning); };
    return is_suite(calibration) ? run_on_suite(context, line) : run_on_benchmark(context, line);
  }

  Output run_on_benchmark(const Context& context, report::LiveLine& line) {
    const auto opened = calibration_or_stand_in(calibration);
    std::vector<std::string> warnings;
    const Session session =
        session_on(opened, target.resolve(*opened, context.seed, reading, &warnings));
    running.judge = judge.resolve(session.options());
    running.command = agent.resolve(*opened, target.session.target, loop);
    running.loop = loop.resolve(context, reading, line);
    RunResult result = run_live(session, running);
    prepend_warnings(result.estimate.estimate.warnings, warnings);

    count_results_table({&result.session, 1}, context.inputs);
    Output output{report::run_json(result), report::run_text(result),
                  exit_code(result.reason, result.estimate.at_least)};
    name_after_folder(result.estimate);
    output = markdown.beside(std::move(output), [&] {
      return report::suite_markdown(as_suite(result.session, result.estimate));
    });
    return page.beside(std::move(output), [=] { return report::run_page(result); });
  }

  Output run_on_suite(const Context& context, report::LiveLine& line) {
    OpenSuite suite(calibration, loop.loop.cost_per_task);
    suite.aim = aim.aim();
    std::vector<std::string> warnings;
    std::vector<Session> sessions;
    std::vector<live::TaskCommand> commands;
    for (const auto& [benchmark, listed, settings] :
         std::views::zip(suite.benchmarks, suite.listed,
                         suite.settings(target, context.seed, reading, warnings))) {
      sessions.push_back(session_on(benchmark.calibration, settings));
      commands.push_back(
          agent.resolve(*benchmark.calibration, target.session.target, loop, listed));
    }
    warn_if_alike(suite, commands, line);
    running.judge = judge.resolve(sessions.front().options());
    running.loop = loop.resolve(context, reading, line);
    SuiteRun result = run_suite(suite, std::move(sessions), commands, running);
    prepend_warnings(result.estimate.mean.warnings, warnings);

    count_results_table(result.sessions, context.inputs);
    Output output{report::suite_run_json(result), report::suite_run_text(result),
                  exit_code(result.reason, result.estimate.at_least)};
    for (EstimateResult& one : result.estimate.benchmarks) name_after_folder(one);
    output =
        markdown.beside(std::move(output), [&] { return report::suite_markdown(result.estimate); });
    return page.beside(std::move(output), [=] { return report::suite_run_page(result); });
  }

  [[nodiscard]] Session session_on(const std::shared_ptr<const Calibration>& opened,
                                   SessionOptions settings) const {
    settings.max_trials = loop.trials_allowed(opened->model->usual_trials(), settings.stops_early);
    return {opened, std::move(settings)};
  }

  void name_after_folder(EstimateResult& result) const {
    if (result.system.empty()) result.system = Input{.name = running.loop.folder}.label();
  }

  static ExitCode exit_code(live::StopReason reason, const std::optional<FloorGate>& gate) {
    return reason == live::StopReason::interrupted ? ExitCode::interrupted : gate_exit_code(gate);
  }
};

}  // namespace

std::vector<Command> live_commands() {
  return {{"run", "Choose tasks, run them and stop when the estimate is good enough",
           "fewrun run swe-bench-verified --cmd './one.sh {task}' --until 3 --budget 50 --out run1",
           make_operation<RunCommand>, "--cmd --out --until --budget --max-tasks --jobs --report"}};
}

}  // namespace fewrun::commands
