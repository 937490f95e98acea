#include <algorithm>
#include <deque>
#include <ranges>

#include "compare/compare_experiment.hpp"
#include "compare/judgement.hpp"
#include "compare/named_sessions.hpp"
#include "estimation/allocation.hpp"
#include "estimation/picked_tasks.hpp"
#include "estimation/suite_parts.hpp"
#include "fewrun/compare.hpp"
#include "fewrun/error.hpp"
#include "live/begun_folder.hpp"
#include "math/distributions.hpp"

namespace fewrun {
namespace {

using Sides = std::array<std::vector<Contender>, 2>;

CompareOptions options_on(const Calibration& calibration, CompareOptions options) {
  std::erase_if(options.comparison.excluded,
                [&](const std::string& id) { return !calibration.match_task(id); });
  return options;
}

Comparison comparison_of(const CompareResult& result, const ComparisonOptions& options,
                         bool crashes_fail) {
  const Calibration& calibration = result.a.calibration();
  Comparison comparison(calibration, options);
  for (int side = 0; const Session* session : {&result.a, &result.b}) {
    for (const Run& run : session->runs()) {
      if (run.score) comparison.tell(side, calibration.task_index(run.task), *run.score);
    }
    for (const int task : crashes_fail ? session->unscored_tasks() : std::vector<int>())
      comparison.tell(side, task, 0);
    ++side;
  }
  return comparison;
}

/// One benchmark of a live comparison.
struct LivePart {
  LivePart(const SuiteBenchmark& benchmark, const Sides& sides, std::size_t place,
           const std::vector<int>& live_sides, const CompareOptions& all)
      : options(options_on(*benchmark.calibration, all)),
        result(with_given_results(benchmark, sides, place, options)),
        comparison(comparison_of(result, options.comparison, false)),
        experiment(comparison, live_sides, result, options) {
    comparison.allow_reruns(live_sides.front(), options.max_trials);
    if (live_sides.size() == 2) return;
    for (const int task : comparison.open_tasks()) {
      if (!comparison.has_score(1 - live_sides.front(), task)) comparison.exclude(task);
    }
  }

  static CompareResult with_given_results(const SuiteBenchmark& benchmark, const Sides& sides,
                                          std::size_t place, const CompareOptions& options) {
    const Session fresh(benchmark.calibration, options_in_study(options.comparison));
    CompareResult result{.a = fresh, .b = fresh};
    for (const int side : {0, 1}) {
      if (const auto* runs = std::get_if<TargetRuns>(&sides[side][place]))
        tell_runs(session_of(result, side), *runs);
    }
    return result;
  }

  CompareOptions options;
  CompareResult result;
  Comparison comparison;
  CompareExperiment experiment;
};

class SuiteExperiment final : public live::Experiment {
 public:
  SuiteExperiment(const Suite& suite, const Sides& sides, const std::vector<int>& live_sides,
                  const CompareOptions& options)
      : suite_(suite), options_(options), watched_side_(live_sides.front()) {
    for (std::size_t at = 0; at < suite.benchmarks.size(); ++at)
      parts_.emplace_back(suite.benchmarks[at], sides, at, live_sides, options);
  }

  std::optional<live::Choice> ask() override {
    std::vector<Progression> progressions;
    for (auto [benchmark, part] : std::views::zip(suite_.benchmarks, parts_)) {
      Progression& own = progressions.emplace_back(progression_of(
          session_of(part.result, watched_side_), benchmark, 0, options_.comparison.level));
      own.half_width = ErrorSize::of(part.comparison.joint().measured_difference().spread(),
                                     luck_of_difference(part.comparison));
      own.pending = part.comparison.pending();
    }
    for (const int benchmark : by_priority({suite_.benchmarks, Aim::mean}, progressions)) {
      if (const auto task = parts_[benchmark].comparison.ask())
        return live::Choice{.task = *task, .benchmark = benchmark};
    }
    return std::nullopt;
  }

  bool reserve(live::Choice choice) override {
    return parts_[choice.benchmark].experiment.reserve(choice);
  }

  void tell(const live::TaskRuns& runs) override {
    parts_[runs.benchmark].experiment.tell(runs);
    latest_ = judge(false);
  }

  [[nodiscard]] bool has_enough(std::span<const live::TaskRuns> /*waiting*/) const override {
    const Comparison& any = parts_.front().comparison;
    const auto is_untried = [](const LivePart& part) { return part.result.history.empty(); };
    return any.is_decided(latest_) && std::ranges::none_of(parts_, is_untried) &&
           any.is_decided(judge(true));
  }

  void show(const live::LoopStatus& status) const override {
    if (options_.on_progress) options_.on_progress(latest_, status);
  }

  [[nodiscard]] TargetRuns results_of(int side, std::size_t place) {
    const Session& session = session_of(parts_[place].result, side);
    TargetRuns results{.runs = {session.runs().begin(), session.runs().end()}};
    for (const int task :
         options_.errors_as_failures ? session.unscored_tasks() : std::vector<int>())
      results.runs.push_back({.task = session.calibration().tasks[task].id, .score = 0});
    for (Run& run : results.runs) run.benchmark = session.calibration().benchmark;
    return results;
  }

 private:
  [[nodiscard]] Judgement judge(bool crashes_fail) const {
    std::vector<const Comparison*> comparisons;
    for (const LivePart& part : parts_)
      comparisons.push_back(crashes_fail ? &part.experiment.with_crashes() : &part.comparison);
    return judge_together(comparisons, suite_.shares(), false);
  }

  const Suite& suite_;
  const CompareOptions& options_;
  int watched_side_;
  std::deque<LivePart> parts_;
  Judgement latest_;
};

/// Runs the sides that are commands, if any are, and puts their results in their place.
std::optional<live::LoopResult> run_sides(Suite& suite, Sides& sides,
                                          const CompareOptions& options) {
  std::vector<int> live_sides;
  std::vector<live::SystemCommand> systems;
  live::Design design{.name = "compare", .stops_on_results = true, .is_gate = true};
  for (const int side : {0, 1}) {
    if (!std::holds_alternative<live::TaskCommand>(sides[side].front())) continue;
    live_sides.push_back(side);
    live::SystemCommand& system = systems.emplace_back(side == 0 ? "a" : "b");
    for (const Contender& one : sides[side])
      system.commands.push_back(std::get<live::TaskCommand>(one));
    design.name += " --cmd-" + system.system;
  }
  if (systems.empty()) return std::nullopt;
  std::vector<live::Benchmark> benchmarks;
  for (SuiteBenchmark& one : suite.benchmarks) {
    one.calibration = live::edition_to_resume(one.calibration, options.loop.folder);
    benchmarks.push_back(
        live::benchmark_to_run(*one.calibration, options.loop, one.name, one.cost_per_task));
  }
  SuiteExperiment experiment(suite, sides, live_sides, options);
  live::LoopResult looped = live::run_loop(experiment, benchmarks, systems, design, options.loop);
  for (const int side : live_sides) {
    for (std::size_t at = 0; at < benchmarks.size(); ++at) {
      TargetRuns results = experiment.results_of(side, at);
      if (std::ranges::none_of(results.runs, &Run::has_score)) {
        fail(
            "{} has no score yet, so there is no mean to compare; the same command resumes, if its "
            "limits leave room",
            benchmarks[at].name);
      }
      sides[side][at] = std::move(results);
    }
  }
  return looped;
}

/// As on one benchmark, the verdict must also hold with the unscored tasks as failures.
Judgement judge_means(const SuiteComparison& result, const CompareOptions& options, bool last_look,
                      const std::string& why_pass_is_stale) {
  std::deque<Comparison> comparisons;
  const auto judge = [&](bool crashes_fail) {
    std::vector<const Comparison*> parts;
    for (const CompareResult& one : result.benchmarks) {
      parts.push_back(&comparisons.emplace_back(
          comparison_of(one, options_on(one.a.calibration(), options).comparison, crashes_fail)));
    }
    return judge_together(parts, result.suite.shares(), last_look);
  };
  Judgement judgement = judge(false);
  const Judgement harsher = judge(true);
  if ((judgement.verdict != Verdict::undecided && harsher.verdict != judgement.verdict) ||
      (judgement.no_worse != GateResult::undecided && harsher.no_worse != judgement.no_worse)) {
    widen_to_cover(judgement, harsher);
    comparisons.front().withhold(judgement,
                                 "the answer would differ with the unscored tasks as failures");
  }
  for (const auto& [benchmark, one] : std::views::zip(result.suite.benchmarks, result.benchmarks)) {
    const JointPosterior& joint = comparisons[&one - result.benchmarks.data()].joint();
    if (picking_may_explain(joint.own(0), joint.own(1)) ||
        picking_may_explain(joint.own(1), joint.own(0)))
      comparisons.front().withhold(judgement,
                                   fmt::format("the shared tasks of {} {}", benchmark.name,
                                               picked_by_outcome_text("one system")));
  }
  comparisons.front().withhold_pass(judgement, why_pass_is_stale);
  return judgement;
}

}  // namespace

SuiteComparison compare_suite(Suite suite, std::span<const Contender> a,
                              std::span<const Contender> b, const CompareOptions& options) {
  std::ignore = suite.shares();
  Sides sides{std::vector(std::from_range, a), std::vector(std::from_range, b)};
  SuiteComparison result{.loop = run_sides(suite, sides, options)};
  result.suite = std::move(suite);
  bool is_complete = true;
  for (const auto& [benchmark, first, second] :
       std::views::zip(result.suite.benchmarks, sides[0], sides[1])) {
    const CompareResult& one = result.benchmarks.emplace_back(
        compare(benchmark.calibration, first, second, options_on(*benchmark.calibration, options)));
    add_warnings_of(benchmark, one.warnings, result.warnings);
    is_complete &= one.judgement.tasks_paired >=
                   gate_constants.share_of_a_full_run * std::ssize(benchmark.calibration->tasks);
  }
  std::string stale;
  if (result.loop) {
    result.warnings.append_range(result.loop->warnings);
    is_complete |= result.loop->reason == live::StopReason::max_tasks ||
                   result.loop->reason == live::StopReason::no_tasks_left;
    if (std::holds_alternative<live::TaskCommand>(a.front()))
      stale = live::why_pass_is_stale(result.loop->status, options.loop);
  }
  result.judgement = judge_means(result, options, options.last_look || is_complete, stale);
  if (!result.judgement.withheld.empty())
    result.warnings.push_back("there is no verdict, since " + result.judgement.withheld);
  return result;
}

}  // namespace fewrun
