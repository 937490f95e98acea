#include <ranges>

#include "commands/calibration_choice.hpp"
#include "commands/loop_options.hpp"
#include "commands/report_file.hpp"
#include "commands/suite_options.hpp"
#include "fewrun/compare.hpp"
#include "fewrun/error.hpp"
#include "methods/method.hpp"

namespace fewrun::commands {
namespace {

ExitCode comparison_exit_code(const Judgement& judgement,
                              const std::optional<live::LoopResult>& loop,
                              const ComparisonOptions& options) {
  if (loop && loop->reason == live::StopReason::interrupted) return ExitCode::interrupted;
  if (options.no_worse_than) return gate_exit_code(judgement.no_worse);
  if (judgement.verdict == Verdict::worse) return ExitCode::gate_failed;
  return judgement.verdict == Verdict::undecided ? ExitCode::gate_undecided : ExitCode::success;
}

struct CompareCommand final : Operation {
  struct Side {
    std::string system_option;
    std::string system;
    std::optional<std::string> command;
  };

  CalibratedResults results;
  Side a{"system_a"};
  Side b{"system_b"};
  std::string harness;
  LoopArguments loop;
  SessionArguments choosing;
  CompareOptions comparing;
  std::optional<int> next_tasks;
  bool dry_run = false;
  MarkdownFile markdown;
  ReportFile page;

  void declare(Options& options) override {
    results.declare(options,
                    "A's results, then B's; leave out those of a system that has a command", true);
    options
        .add("--margin", comparing.comparison.margin, "A difference within this is equivalence",
             "POINTS")
        .of_kind(Kind::points);
    options
        .add("--no-worse-than", comparing.comparison.no_worse_than,
             "Exit with 0 only on evidence that A is behind by at most this", "POINTS")
        .of_kind(Kind::points);
    options.add("--guarantee", comparing.comparison.guarantee,
                "Call A better or worse only by a test that holds even if the model is wrong");
    options.add("--dry-run", dry_run, "Run nothing, and say what gap the limits can detect");
    declare_level(options, comparing.comparison.level);
    declare_deterministic(options, comparing.comparison.deterministic);
    declare_outcomes_only(options, comparing.comparison.outcomes_only);
    page.declare(options);
    markdown.declare(options);
    options.add("--system-a", a.system,
                "A, where its results hold several systems; or a name for its command", "NAME");
    options.add("--system-b", b.system, "The same for B", "NAME");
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
    markdown.check(loop.loop.folder);
    results.keep_traces = !comparing.comparison.outcomes_only;
    results.same_system = loop.loop.commands_may_change;
    comparing.seed = context.seed;
    comparing.comparison.per_dollar = choosing.session.per_dollar;
    comparing.next_tasks = next_tasks.value_or(0);
    comparing.errors_as_failures = results.errors_as_failures;
    report::LiveLine line;
    comparing.on_progress = [&](const Judgement& latest, const live::LoopStatus& status) {
      line.show(report::compare_line(latest, status), latest.tasks_paired);
    };
    comparing.on_start = [&](const Reach& reach) { line.note(report::reach_text(reach)); };
    return is_suite(results.calibration) ? run_on_suite(context, line)
                                         : run_on_benchmark(context, line);
  }

  [[nodiscard]] int results_wanted() const { return 2 - (a.command ? 1 : 0) - (b.command ? 1 : 0); }

  void require_two_systems() const {
    if (std::ssize(results.inputs) == results_wanted()) return;
    fail("give two systems: results A and B, {0} and B's results, or {0} and {1}",
         option_name("cmd_a"), option_name("cmd_b"));
  }

  Output run_on_benchmark(const Context& context, report::LiveLine& line) {
    std::vector<std::string> warnings;
    const auto opened = results.open(warnings, results_wanted());
    require_two_systems();
    const Contender first = contender(a, *opened, context);
    const Contender second = contender(b, *opened, context);
    comparing.comparison.excluded = choosing.resolve(*opened, context.seed).excluded;
    comparing.max_trials = loop.trials_allowed(std::max(opened->model->usual_trials(), 2));
    comparing.names = {name_of(a, first), name_of(b, second)};
    if (a.command || b.command || dry_run) comparing.loop = loop.resolve(context, results, line);
    if (dry_run) {
      const Reach reach = compare_reach(opened, first, second, comparing);
      return {{{"reach", report::reach_json(reach)}, {"warnings", warnings}},
              report::reach_text(reach) + "\n"};
    }
    CompareResult result = compare(opened, first, second, comparing);
    prepend_warnings(result.warnings, warnings);

    if (a.command) count_results_table({&result.a, 1}, context.inputs);
    if (b.command) count_results_table({&result.b, 1}, context.inputs);

    Output output{report::compare_json(result), report::compare_text(result),
                  comparison_exit_code(result.judgement, result.loop, comparing.comparison)};
    output = markdown.beside(std::move(output), [&] { return report::compare_markdown(result); });
    return page.beside(std::move(output),
                       [result = std::move(result)] { return report::compare_page(result); });
  }

  Output run_on_suite(const Context& context, report::LiveLine& line) {
    require_two_systems();
    if (dry_run) fail("{} takes one benchmark", option_name("dry_run"));
    const OpenSuite suite(results.calibration, loop.loop.cost_per_task);
    std::vector<std::string> warnings;
    const std::vector<Contender> first = contenders(a, suite, context, warnings, line);
    const std::vector<Contender> second = contenders(b, suite, context, warnings, line);
    comparing.comparison.excluded = suite.excluded(choosing);
    comparing.max_trials = loop.trials_allowed(2);
    comparing.names = {name_of(a, first.front()), name_of(b, second.front())};
    if (a.command || b.command) comparing.loop = loop.resolve(context, results, line);
    SuiteComparison result = compare_suite(suite, first, second, comparing);
    prepend_warnings(result.warnings, warnings);
    for (const auto& [side, session] :
         {std::pair(&a, &CompareResult::a), std::pair(&b, &CompareResult::b)}) {
      if (side->command)
        count_results_table(
            std::vector(std::from_range, result.benchmarks | std::views::transform(session)),
            context.inputs);
    }
    Output output{report::suite_compare_json(result), report::suite_compare_text(result),
                  comparison_exit_code(result.judgement, result.loop, comparing.comparison)};
    output =
        markdown.beside(std::move(output), [&] { return report::suite_compare_markdown(result); });
    return page.beside(std::move(output),
                       [result = std::move(result)] { return report::suite_compare_page(result); });
  }

  /// The side must have no command.
  [[nodiscard]] SourceArguments results_of(const Side& side) const {
    SourceArguments own = results;
    own.inputs = {&side == &a ? results.inputs.front() : results.inputs.back()};
    own.system = side.system;
    return own;
  }

  [[nodiscard]] Contender contender(const Side& side, const Calibration& opened,
                                    const Context& context) const {
    if (side.command) return loop.task_command(*side.command, harness);
    return with_system_option(side.system_option,
                              [&] { return results_of(side).target_runs(opened, context); });
  }

  [[nodiscard]] std::vector<Contender> contenders(const Side& side, const OpenSuite& suite,
                                                  const Context& context,
                                                  std::vector<std::string>& warnings,
                                                  report::LiveLine& line) const {
    if (!side.command) {
      return {std::from_range, with_system_option(side.system_option, [&] {
                return SuiteResults(suite, results_of(side), context, warnings).target();
              })};
    }
    std::vector<live::TaskCommand> commands;
    for (const ListedBenchmark& listed : suite.listed) {
      commands.push_back(
          loop.task_command(*side.command, listed.harness.empty() ? harness : listed.harness));
      if (!listed.grade_command.empty())
        commands.back().grade = live::split_command(listed.grade_command);
    }
    warn_if_alike(suite, commands, line);
    return {std::from_range, commands};
  }

  [[nodiscard]] std::string name_of(const Side& side, const Contender& contender) const {
    if (side.command) return side.system;
    const std::string& stated = std::get<TargetRuns>(contender).system.name;
    return stated.empty() ? results_of(side).inputs.front().label() : stated;
  }
};

}  // namespace

std::vector<Command> compare_commands() {
  return {{"compare", "Say whether A is better than B, from results or by running them",
           "fewrun compare swe-bench-verified --cmd-a './one.sh {task}' last-full-run/ --out gate",
           make_operation<CompareCommand>,
           "--no-worse-than --cmd-a --cmd-b --out --budget --max-tasks --report"}};
}

}  // namespace fewrun::commands
