#include "fewrun/compare.hpp"

#include <algorithm>
#include <array>
#include <iterator>

#include "compare/comparison.hpp"
#include "core/names.hpp"
#include "estimation/run_checks.hpp"
#include "fewrun/error.hpp"
#include "fewrun/estimate.hpp"
#include "live/loop.hpp"

namespace fewrun {
namespace {

constexpr std::array<std::string_view, 2> side_names{"A", "B"};
/// Results that share this fraction of the tasks are taken as complete, and so get a last look.
constexpr double share_of_a_full_run = 0.95;

Session& session_of(CompareResult& result, int side) { return side == 0 ? result.a : result.b; }

class CompareExperiment final : public live::Experiment {
 public:
  /// `sides` lists the sides that are run by a command, in the order of the loop's systems.
  CompareExperiment(Comparison& comparison, std::vector<int> sides, CompareResult& result,
                    const CompareOptions& options)
      : comparison_(comparison),
        with_crashes_(comparison),
        sides_(std::move(sides)),
        result_(result),
        options_(options) {}

  std::optional<int> ask() override { return comparison_.ask(); }
  bool reserve(int task) override { return comparison_.reserve(task); }

  void tell(const live::TaskRuns& runs) override {
    tell_scores(comparison_, runs, options_.errors_as_failures);
    tell_scores(with_crashes_, runs, true);
    for (std::size_t system = 0; system < sides_.size(); ++system) {
      for (const Run& run : runs.by_system[system]) session_of(result_, sides_[system]).tell(run);
    }
    if (!comparison_.has_score(0, runs.task) || !comparison_.has_score(1, runs.task)) {
      ++given_up_;
      return;
    }
    latest_ = comparison_.judge();
    result_.history.push_back({result_.a.calibration().tasks[runs.task].id, latest_});
  }

  [[nodiscard]] bool has_enough(std::span<const live::TaskRuns> waiting) const override {
    const auto decides = [&](Comparison updated, bool errors_as_failures) {
      for (const live::TaskRuns& runs : waiting) tell_scores(updated, runs, errors_as_failures);
      return updated.judge().verdict != Verdict::undecided;
    };
    const bool decided = waiting.empty() ? latest_.verdict != Verdict::undecided
                                         : decides(comparison_, options_.errors_as_failures);
    return decided && decides(with_crashes_, true);
  }

  void show(const live::LoopStatus& status) const override {
    if (options_.on_progress) options_.on_progress(latest_, status);
  }

  [[nodiscard]] int given_up() const { return given_up_; }
  /// The same comparison, with a score of 0 wherever a command broke on every attempt.
  [[nodiscard]] const Comparison& with_crashes() const { return with_crashes_; }

 private:
  void tell_scores(Comparison& comparison, const live::TaskRuns& runs,
                   bool errors_as_failures) const {
    for (std::size_t system = 0; system < sides_.size(); ++system) {
      for (const Run& run : runs.by_system[system]) {
        if (run.score) comparison.tell(sides_[system], runs.task, *run.score);
      }
      if (errors_as_failures && runs.retries_exhausted[system])
        comparison.tell(sides_[system], runs.task, 0);
    }
  }

  Comparison& comparison_;
  Comparison with_crashes_;
  std::vector<int> sides_;
  CompareResult& result_;
  const CompareOptions& options_;
  Judgement latest_;
  int given_up_ = 0;
};

std::string picked_by_outcome(int side) {
  return fmt::format(
      "seem to have been picked by how {0} did on them; even a rerun of {0} would look different "
      "there",
      side_names[side]);
}

void withhold_verdict(Judgement& judgement) {
  judgement.verdict = Verdict::undecided;
  judgement.low = std::min(judgement.low, 0.0);
  judgement.high = std::max(judgement.high, 0.0);
}

/// A missing score may be the system's own crash, so the verdict is withheld unless it also holds
/// with those tasks scored 0. If they are more than a few, the interval covers that reading too.
void require_verdict_with_crashes(const Comparison& with_crashes, bool last_look,
                                  CompareResult& result) {
  Judgement& judgement = result.judgement;
  const bool are_many = result.a.with_unscored_failed() || result.b.with_unscored_failed();
  if (judgement.verdict == Verdict::undecided && !are_many) return;
  const Judgement harsher = with_crashes.judge(last_look);
  const bool overturns =
      judgement.verdict != Verdict::undecided && harsher.verdict != judgement.verdict;
  if (!overturns && !are_many) return;
  judgement.low = std::min(judgement.low, harsher.low);
  judgement.high = std::max(judgement.high, harsher.high);
  if (!overturns) return;
  withhold_verdict(judgement);
  result.warnings.push_back(
      fmt::format("there is no verdict, since with the unscored tasks as failures it would be '{}'",
                  verdict_name(harsher.verdict)));
}

Comparison with_broken_tasks_failed(Comparison comparison, CompareResult& result) {
  for (const int side : {0, 1}) {
    const Session& session = session_of(result, side);
    for (const Run& run : session.runs()) {
      const int task = session.calibration().task_index(run.task);
      if (run.fault == Fault::infrastructure && !comparison.has_score(side, task))
        comparison.tell(side, task, 0);
    }
  }
  return comparison;
}

void take_results(int side, const TargetRuns& results, Comparison& comparison,
                  CompareResult& result) {
  Session& session = session_of(result, side);
  for (const std::string& warning : tell_runs(session, results)) {
    result.warnings.push_back(fmt::format("{}: {}", side_names[side], warning));
  }
  if (session.tasks_run() == 0) fail("no usable outcomes in the results of {}", side_names[side]);
  int broken = 0;
  for (const Run& run : session.runs()) {
    if (run.score) comparison.tell(side, session.calibration().task_index(run.task), *run.score);
    broken += run.score ? 0 : 1;
  }
  if (broken > 0) {
    result.warnings.push_back(
        fmt::format("{}: {} without a score left out", side_names[side], counted(broken, "run")));
  }
}

void compare_live(const std::array<const Contender*, 2>& contenders, const CompareOptions& options,
                  Comparison& comparison, CompareResult& result) {
  const Calibration& calibration = result.a.calibration();
  std::vector<int> sides;
  std::vector<live::SystemCommand> systems;
  std::string design = "compare";
  for (const int side : {0, 1}) {
    if (const auto* command = std::get_if<live::TaskCommand>(contenders[side])) {
      sides.push_back(side);
      systems.push_back({folded_name(side_names[side]), *command});
      design += " --cmd-" + systems.back().system;
      continue;
    }
    for (int task = 0; task < std::ssize(calibration.tasks); ++task) {
      if (!comparison.has_score(side, task)) comparison.exclude(task);
    }
    if (comparison.looks_picked_by_outcome(side, comparison.open_tasks())) {
      fail("the tasks that {} leaves {}", option_name("exclude"), picked_by_outcome(side));
    }
  }
  CompareExperiment experiment(comparison, sides, result, options);
  result.loop = live::run_loop(experiment, calibration, systems, design, options.loop);
  result.warnings.append_range(result.loop->warnings);
  if (experiment.given_up() > 0) {
    result.warnings.push_back(
        fmt::format("{} left out for want of a score from both; if one system's own crashes are "
                    "the cause, give --errors-as-failures",
                    counted(experiment.given_up(), "task")));
  }
  const live::StopReason reason = result.loop->reason;
  if (result.history.empty() && reason != live::StopReason::interrupted) {
    fail("no task was run: {}", live::why_nothing_ran(reason));
  }
  const bool last_look =
      reason == live::StopReason::max_tasks || reason == live::StopReason::no_tasks_left;
  result.judgement = comparison.judge(last_look);
  require_verdict_with_crashes(experiment.with_crashes(), last_look, result);
}

void compare_results(const CompareOptions& options, Comparison& comparison, CompareResult& result) {
  const Calibration& calibration = result.a.calibration();
  const std::vector<PairedScore> pairs = comparison.pairs();
  if (pairs.empty()) fail("A and B have no task in common, and are compared only on shared tasks");
  const bool full = std::ssize(pairs) >= share_of_a_full_run * std::ssize(calibration.tasks);
  result.judgement = comparison.judge(options.last_look || full);
  require_verdict_with_crashes(with_broken_tasks_failed(comparison, result),
                               options.last_look || full, result);

  if (std::min(result.a.tasks_run(), result.b.tasks_run()) > std::ssize(pairs)) {
    result.warnings.push_back(fmt::format("A ran {} and B {}, but they share only {}",
                                          counted(result.a.tasks_run(), "task"),
                                          result.b.tasks_run(), pairs.size()));
  }
  std::vector<int> shared;
  std::ranges::transform(pairs, std::back_inserter(shared), &PairedScore::task);
  for (const int side : {0, 1}) {
    if (!comparison.looks_picked_by_outcome(side, shared)) continue;
    withhold_verdict(result.judgement);
    result.warnings.push_back(
        fmt::format("the shared tasks {}, so there is no verdict", picked_by_outcome(side)));
  }
  long excluded = 0;
  for (const int task : shared) excluded += comparison.reserve(task) ? 0 : 1;
  if (excluded > 0) {
    result.warnings.push_back(
        fmt::format("{} in --exclude already ran, and so still count", counted(excluded, "task")));
  }
  while (std::ssize(result.next_tasks) < options.next_tasks) {
    const std::optional<int> task = comparison.ask();
    if (!task) break;
    result.next_tasks.push_back(calibration.tasks[*task].id);
  }
}

}  // namespace

CompareResult compare(const std::shared_ptr<const Calibration>& calibration, const Contender& a,
                      const Contender& b, const CompareOptions& options) {
  Comparison comparison(*calibration, options.comparison);
  CompareResult result{.level = options.comparison.level,
                       .margin = options.comparison.margin,
                       .a = Session(calibration),
                       .b = Session(calibration)};
  const std::array contenders{&a, &b};
  bool is_live = false;
  for (const int side : {0, 1}) {
    const auto* results = std::get_if<TargetRuns>(contenders[side]);
    if (results != nullptr) take_results(side, *results, comparison, result);
    is_live |= results == nullptr;
  }
  if (is_live) {
    compare_live(contenders, options, comparison, result);
  } else {
    compare_results(options, comparison, result);
  }
  for (const int side : {0, 1}) {
    if (const auto warning = nothing_passed(session_of(result, side)))
      result.warnings.push_back(fmt::format("{}: {}", side_names[side], *warning));
  }
  for (const PairedScore& pair : comparison.pairs()) {
    if (pair.difference == 0) continue;
    (pair.difference > 0 ? result.won : result.lost).push_back(calibration->tasks[pair.task].id);
  }
  return result;
}

}  // namespace fewrun
