#include <algorithm>
#include <ranges>
#include <set>

#include "estimation/run_checks.hpp"
#include "estimation/suite_parts.hpp"
#include "fewrun/error.hpp"
#include "fewrun/live.hpp"
#include "live/begun_folder.hpp"
#include "live/estimate_experiment.hpp"

namespace fewrun {
namespace {

/// On the folder's edition, and with the settings that the goals and the folder call for.
Session session_to_run(Session session, const RunOptions& options) {
  const auto edition = live::edition_to_resume(session.shared_calibration(), options.loop.folder);
  SessionOptions settings = session.options();
  settings.for_gate |= options.at_least.has_value();
  settings.stops_early |=
      options.until || options.at_least || live::stops_on_results(options.loop.folder);
  if (edition == session.shared_calibration() && settings.for_gate == session.options().for_gate &&
      settings.stops_early == session.options().stops_early)
    return session;
  Session renewed(edition, settings);
  for (const Run& run : session.runs()) renewed.tell(run);
  return renewed;
}

/// What a language model has graded of one benchmark's runs.
struct LiveGrading {
  std::vector<RunSummary> summaries;
  std::set<std::string> tasks;

  /// Has the benchmark's runs graded as they end. It must outlive them.
  void attach(live::Benchmark& benchmark, const RunOptions& options) {
    const Calibration& calibration = *benchmark.calibration;
    check_judge(calibration, *options.judge);
    if (options.loop.budget_usd && !calibration.judge->input_price &&
        !options.judge->grading.chat.input_price) {
      fail("the grader's price is not known, so {} cannot be kept: give {} and {}, which may be 0",
           option_name("budget"), option_name("judge_input_price"),
           option_name("judge_output_price"));
    }
    benchmark.scoring.load_and_grade = [&](const Source& out, const std::string& task) {
      if (!is_worth_grading(calibration, task, std::ssize(tasks))) return load_target(out);
      TargetRuns target = load_graded_attempt(out, calibration, *options.judge, task);
      if (!target.summaries.empty()) tasks.insert(task);
      summaries.append_range(target.summaries);
      return target;
    };
  }
};

void warn_if_out_of_reach(const Suite& suite, std::span<const Session> sessions,
                          const RunOptions& options) {
  if (!options.until || !options.on_out_of_reach || (suite.aim == Aim::mean && sessions.size() > 1))
    return;
  std::vector<std::string> warnings;
  for (const auto& [benchmark, session] : std::views::zip(suite.benchmarks, sessions)) {
    if (const auto reason = why_out_of_reach(session, *options.until, options.level))
      add_warnings_of(benchmark, std::span(&*reason, 1), warnings);
  }
  std::ranges::for_each(warnings, options.on_out_of_reach);
}

void check_goals(const RunOptions& options, SuiteRun& run) {
  SuiteEstimate& result = run.estimate;
  if (options.at_least) result.at_least = check_floor(result.mean, *options.at_least);
  const bool gate_decided = result.at_least && result.at_least->result != GateResult::undecided;
  if (const std::string stale = live::why_pass_is_stale(run.status, options.loop);
      gate_decided && result.at_least->result == GateResult::passed && !stale.empty())
    result.at_least = {*options.at_least, GateResult::undecided, stale};
  const double reached = aimed_half_width(
      result.suite,
      std::vector(std::from_range,
                  result.benchmarks | std::views::transform(&EstimateResult::estimate)),
      result.mean);
  if (!options.until || reached <= *options.until || gate_decided) return;
  if (run.reason == live::StopReason::goal) run.reason = live::StopReason::unscored;
  result.mean.warnings.push_back(
      fmt::format("the interval is ±{:.1f} points, short of the goal of ±{:g}", 100 * reached,
                  100 * *options.until));
}

}  // namespace

SuiteRun run_suite(Suite suite, std::vector<Session> sessions,
                   std::span<const live::TaskCommand> commands, const RunOptions& options) {
  std::vector<live::Benchmark> benchmarks;
  for (auto [benchmark, session] : std::views::zip(suite.benchmarks, sessions)) {
    session = session_to_run(std::move(session), options);
    benchmark.calibration = session.shared_calibration();
    if (!benchmark.cost_per_task) benchmark.cost_per_task = options.loop.cost_per_task;
    benchmarks.push_back(live::benchmark_to_run(*benchmark.calibration, options.loop,
                                                benchmark.name, benchmark.cost_per_task));
  }
  // These estimate once, so that invalid settings throw before any money is spent.
  std::ignore = suite.shares();
  EstimateExperiment experiment(suite, sessions, options);
  warn_if_out_of_reach(suite, sessions, options);
  std::vector<LiveGrading> gradings(sessions.size());
  for (auto [benchmark, grading] : std::views::zip(benchmarks, gradings)) {
    if (options.judge && takes_judge(suite, *benchmark.calibration))
      grading.attach(benchmark, options);
  }
  const SessionOptions& settings = sessions.front().options();
  const live::Design design{
      .name = settings.guarantee ? fmt::format("run --guarantee --seed {}", settings.seed) : "run",
      .stops_on_results = settings.stops_early,
      .is_gate = settings.for_gate};
  const live::SystemCommand system{.commands = {commands.begin(), commands.end()},
                                   .stated_name = options.system};
  const live::LoopResult looped =
      live::run_loop(experiment, benchmarks, std::span(&system, 1), design, options.loop);
  if (experiment.history().empty() && looped.reason != live::StopReason::interrupted)
    fail("no task was run: {}", live::why_nothing_ran(looped.reason));

  SuiteEstimate estimate = describe_suite(suite, sessions, options.level);
  estimate.mean.warnings.append_range(looped.warnings);
  for (auto [benchmark, session, grading, result] :
       std::views::zip(suite.benchmarks, sessions, gradings, estimate.benchmarks)) {
    if (!options.system.empty()) result.system = options.system;
    for (const RunSummary& summary : grading.summaries) result.judge_cost_usd += summary.cost_usd;
    result.summaries = std::move(grading.summaries);
    if (!session.why_hints_are_unused().empty())
      add_warnings_of(benchmark, unmatched_hints(session), estimate.mean.warnings);
  }
  SuiteRun run{sessions,      std::move(estimate), experiment.history(),
               looped.reason, looped.status,       options.loop.folder};
  check_goals(options, run);
  return run;
}

RunResult run_live(Session session, const RunOptions& options) {
  const Suite alone{{{.calibration = session.shared_calibration()}}};
  SuiteRun run = run_suite(alone, {std::move(session)}, std::span(&options.command, 1), options);
  EstimateResult& result = run.estimate.benchmarks.front();
  result.estimate.warnings = run.estimate.mean.warnings;
  result.at_least = run.estimate.at_least;
  return {std::move(run.sessions.front()),
          std::move(result),
          std::move(run.history),
          run.reason,
          run.status,
          run.folder};
}

}  // namespace fewrun
