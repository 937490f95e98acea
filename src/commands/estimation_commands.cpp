#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "commands/calibration_choice.hpp"
#include "commands/judge_options.hpp"
#include "commands/report_file.hpp"
#include "commands/suite_options.hpp"
#include "core/names.hpp"
#include "estimation/run_checks.hpp"
#include "estimation/suite_parts.hpp"
#include "fewrun/error.hpp"
#include "fewrun/estimate.hpp"
#include "fewrun/terminal.hpp"

namespace fewrun::commands {
namespace {

struct EstimateCommand final : Operation {
  CalibratedResults results;
  SessionArguments target;
  double level = 0.9;
  std::optional<double> at_least;
  BreakdownArguments breakdown;
  JudgeArguments judge;
  MarkdownFile markdown;
  ReportFile page;

  void declare(Options& options) override {
    results.declare(options, "The target's result files, folders or archives", true);
    declare_level(options, level);
    declare_floor(options, at_least,
                  "Exit with 0 if the interval lies above this score, 1 if below, and else 3");
    breakdown.declare(options);
    page.declare(options);
    markdown.declare(options);
    results.declare_for_target(options);
    target.declare_target(options);
    target.declare_stopped_early(options);
    judge.declare(options);
    judge.declare_budget(options);
  }

  Output run(const Context& context) override {
    page.check();
    markdown.check();
    target.session.for_gate = at_least.has_value();
    if (is_suite(results.calibration)) return run_on_suite(context);
    std::vector<std::string> warnings;
    auto opened = results.open(warnings);
    SessionOptions settings = target.resolve(*opened, context.seed, results, &warnings);
    TargetRuns runs = results.target_runs(*opened, context, judge.resolve(context, settings));
    Session session = session_for(results.calibration, opened, runs, settings);
    prepend_warnings(runs.warnings, warnings);
    EstimateResult result = estimate_runs(session, runs, level, breakdown.resolve());

    if (at_least) result.at_least = check_floor(result.estimate, *at_least);
    Output output{report::estimate_json(result), report::estimate_text(result),
                  gate_exit_code(result.at_least)};
    if (result.system.empty()) result.system = results.inputs.front().label();
    output = markdown.beside(std::move(output),
                             [&] { return report::suite_markdown(as_suite(session, result)); });
    return page.beside(std::move(output), [=] { return report::estimate_page(session, result); });
  }

  Output run_on_suite(const Context& context) {
    if (results.inputs.empty())
      fail("RESULTS is required: {} is a suite", results.calibration.name);
    OpenSuite suite(results.calibration);
    std::vector<std::string> warnings;
    const std::vector<SessionOptions> settings =
        suite.settings(target, context.seed, results, warnings);
    const SuiteResults parted(suite, results, context, warnings);
    std::vector<TargetRuns> runs = parted.target(judge.resolve(context, settings.front()));
    std::vector<Session> sessions = suite.sessions_for(runs, settings);
    SuiteEstimate result = estimate_suite(suite, sessions, runs, level, breakdown.resolve());
    prepend_warnings(result.mean.warnings, warnings);

    if (at_least) result.at_least = check_floor(result.mean, *at_least);
    Output output{report::suite_json(result), report::suite_text(result),
                  gate_exit_code(result.at_least)};
    for (EstimateResult& one : result.benchmarks) {
      if (one.system.empty()) one.system = parted.label();
    }
    output = markdown.beside(std::move(output), [&] { return report::suite_markdown(result); });
    return page.beside(std::move(output), [=] { return report::suite_page(result); });
  }
};

struct PlanCommand final : Operation {
  Input calibration;
  SourceArguments given;
  SessionArguments target;
  PlanOptions planning;
  std::optional<double> budget_usd;
  std::optional<double> cost_per_task;
  AimArgument aim;
  bool no_per_dollar = false;
  std::string format = "ids";

  void declare(Options& options) override {
    declare_calibration(options, calibration, true);
    options
        .add("-n,--count", planning.count,
             "How many tasks in all (default: 20 a benchmark, or what --budget or --until gives)",
             "N")
        .at_least(1);
    options.add("--budget", budget_usd, "As many tasks as this is likely to pay for", "DOLLARS");
    options.add("--given", given.inputs, "Results so far", "PATH");
    options.add("--format", format,
                fmt::format("A harness's own flags: {}", fmt::join(task_flag_formats(), ", ")),
                "NAME");
    options
        .add("--until", planning.until, "Say what an interval of ± this many points would take",
             "POINTS")
        .of_kind(Kind::points);
    aim.declare(options);
    options.add("--cost-per-task", cost_per_task, "For --budget, where no costs are known",
                "DOLLARS");
    options.add("--no-per-dollar", no_per_dollar,
                "With --budget, still choose by information per task");
    options.add("--mini", planning.mini,
                "A subset to publish, whose plain mean is close to the full score");
    declare_rotation(options, planning.rotate);
    declare_level(options, planning.level);
    target.declare_selection(options);
    given.declare_for_target(options);
    target.declare_target(options);
  }

  Output run(const Context& context) override {
    target.session.per_dollar |= budget_usd && !no_per_dollar;
    if (is_suite(calibration)) return run_on_suite(context);
    const auto opened = calibration_or_stand_in(calibration);
    std::vector<std::string> warnings;
    const SessionOptions settings = target.resolve(*opened, context.seed, given, &warnings);
    TargetRuns runs = given.inputs.empty() ? TargetRuns() : given.target_runs(*opened, context);
    Session session = session_for(calibration, opened, runs, settings);
    warnings.append_range(given.inputs.empty() ? unmatched_hints(session)
                                               : tell_runs(session, runs));
    if (budget_usd) return run_on_budget(session, warnings);
    Plan plan = plan_tasks(session, planning);
    prepend_warnings(plan.warnings, warnings);
    return describe(plan);
  }

  [[nodiscard]] Output run_on_budget(const Session& session,
                                     const std::vector<std::string>& warnings) const {
    const Suite alone{
        {{.calibration = session.shared_calibration(), .cost_per_task = cost_per_task}}};
    SuitePlan whole = plan_suite(alone, {&session, 1}, planning, budget_usd);
    Plan& plan = whole.benchmarks.front().plan;
    plan.warnings = whole.mean.warnings;
    prepend_warnings(plan.warnings, warnings);
    plan.until = {static_cast<int>(plan.sets.front().size()), whole.mean.half_width(),
                  plan.cost_usd};
    return describe(plan);
  }

  Output run_on_suite(const Context& context) {
    OpenSuite suite(calibration, cost_per_task);
    suite.aim = aim.aim();
    std::vector<std::string> warnings;
    const std::vector<SessionOptions> settings =
        suite.settings(target, context.seed, given, warnings);
    std::vector<TargetRuns> runs = SuiteResults(suite, given, context, warnings).target({}, true);
    std::vector<Session> sessions = suite.sessions_for(runs, settings);
    for (auto [benchmark, session, own] : std::views::zip(suite.benchmarks, sessions, runs))
      add_warnings_of(benchmark,
                      own.runs.empty() ? unmatched_hints(session) : tell_runs(session, own),
                      warnings);
    SuitePlan plan = plan_suite(suite, sessions, planning, budget_usd);
    prepend_warnings(plan.mean.warnings, warnings);

    const bool bare_ids = task_flag_format(format) == "ids";
    std::vector<TaskFlags> flags;
    std::string lines;
    for (const auto& [benchmark, part] : std::views::zip(suite.benchmarks, plan.benchmarks)) {
      const std::vector<std::string>& tasks = part.plan.sets.front();
      if (!bare_ids)
        flags.push_back(tasks.empty()
                            ? TaskFlags()
                            : task_flags(format, tasks, {.benchmark = part.plan.benchmark}));
      for (const std::string& line :
           bare_ids || tasks.empty() ? tasks : std::vector{flags.back().line})
        lines += fmt::format("{}\t{}\n", benchmark.name, line);
    }
    return {.json = report::suite_plan_json(plan, flags),
            .text = lines,
            .remark = report::printable(report::suite_plan_text(plan))};
  }

  [[nodiscard]] Output describe(const Plan& plan) const {
    const bool bare_ids = task_flag_format(format) == "ids";
    if (!bare_ids && plan.until && plan.sets.front().empty()) {
      fail("there are no tasks to select: the interval is already within {}", option_name("until"));
    }
    std::vector<TaskFlags> flags;
    std::vector<std::string> lines;
    for (const std::vector<std::string>& set : plan.sets) {
      flags.push_back(task_flags(format, set, {.benchmark = plan.benchmark}));
      if (!set.empty()) lines.push_back(flags.back().line + "\n");
    }
    if (bare_ids) flags.clear();
    Output output{report::plan_json(plan, flags), fmt::to_string(fmt::join(lines, "\n"))};
    if (plan.until) {
      (bare_ids && !planning.count && !budget_usd ? output.text : output.remark) =
          report::until_text(*plan.until);
    }
    if (!plan.probabilities.empty() && plan.edition > 0) {
      output.remark +=
          fmt::format("This is a plan of {}@{}; estimate with that name and this seed.\n",
                      plan.benchmark, plan.edition);
    }
    return output;
  }
};

}  // namespace

std::vector<Command> estimation_commands() {
  return {{"estimate", "Estimate the full score from the runs so far",
           "fewrun estimate swe-bench-verified results/", make_operation<EstimateCommand>,
           "--report --by --at-least --guarantee --system"},
          {"plan", "Choose the tasks to run next", "fewrun plan swe-bench-verified -n 20",
           make_operation<PlanCommand>, "--count --budget --until --given --format"}};
}

}  // namespace fewrun::commands
