#include "fewrun/estimate.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/names.hpp"
#include "estimation/run_checks.hpp"
#include "fewrun/error.hpp"
#include "methods/method.hpp"

namespace fewrun {
namespace {

void place_among_references(const Calibration& calibration, EstimateResult& result) {
  const std::vector<ReferenceSummary> ranked = calibration.leaderboard();
  const auto place = [&](double score) {
    return 1 + static_cast<int>(std::ranges::count_if(ranked, [&](const ReferenceSummary& other) {
             return other.score > score + 1e-6;
           }));
  };
  result.rank = place(result.estimate.score);
  result.rank_best = place(result.estimate.high);
  result.rank_worst = place(result.estimate.low);
  result.rank_of = 1 + static_cast<int>(ranked.size());
  result.leaderboard_date = calibration.conditions.empty() ? calibration.date : newest_date(ranked);

  result.nearest = ranked;
  std::ranges::stable_sort(result.nearest, {}, [&](const ReferenceSummary& other) {
    return std::abs(other.score - result.estimate.score);
  });
  result.nearest.resize(std::min<std::size_t>(result.nearest.size(), 3));
  std::ranges::stable_sort(result.nearest, std::greater(), &ReferenceSummary::score);
}

void tally_spending_and_faults(const Session& session, EstimateResult& result) {
  for (const Run& run : session.runs()) {
    result.runs += run.score ? 1 : 0;
    result.unclear_failures += run.fault == Fault::unknown && run.score ? 1 : 0;
    if (run.cost_usd) result.spent_usd = result.spent_usd.value_or(0) + *run.cost_usd;
    result.runs_without_cost += run.cost_usd ? 0 : 1;
  }
  for (const int task : session.unscored_tasks()) {
    result.rerun.push_back(session.calibration().tasks[task].id);
  }
  if (const std::vector<double> costs = expected_costs(session); !costs.empty()) {
    result.full_cost_usd = std::reduce(costs.begin(), costs.end());
  }
}

std::optional<Estimate> estimate_without_unclear(const Session& session, double level) {
  SessionOptions options = session.options();
  // Leaving out drawn tasks voids a guarantee, so this estimate is the model's.
  options.guarantee = false;
  Session clear(session.shared_calibration(), options);
  for (const Run& run : session.runs()) {
    if (run.fault != Fault::unknown) clear.tell(run);
  }
  return clear.tasks_run() > 0 ? std::optional(clear.estimate(level)) : std::nullopt;
}

void break_down(const Session& session, const Breakdown& breakdown, double level,
                EstimateResult& result) {
  const Calibration& calibration = session.calibration();
  if (breakdown.by_category) result.groups = session.estimate_groups(level);
  if (breakdown.pass_k || session.has_pass_rates()) {
    result.pass_rates = session.estimate_pass_rates(
        breakdown.pass_k.value_or(calibration.model->usual_trials()), level);
  }
  if (!breakdown.predictions) return;
  const std::vector<double> chances = session.task_chances();
  for (std::size_t task = 0; task < chances.size(); ++task) {
    result.predictions.emplace_back(calibration.tasks[task].id, chances[task]);
  }
}

}  // namespace

std::string_view gate_result_name(GateResult result) {
  constexpr std::array<std::string_view, 3> names{"undecided", "passed", "failed"};
  return names[static_cast<int>(result)];
}

FloorGate check_floor(const Estimate& estimate, double floor) {
  constexpr double tolerance = 1e-7;
  if (estimate.low >= floor - tolerance) {
    if (estimate.low > 0) return {floor, GateResult::passed};
    return {floor, GateResult::undecided, "the runs do not yet show that anything passes"};
  }
  return {floor, estimate.high < floor - tolerance ? GateResult::failed : GateResult::undecided};
}

EstimateResult describe_estimate(const Session& session, double level, const Breakdown& breakdown) {
  const Calibration& calibration = session.calibration();
  const bool guaranteed = session.options().guarantee;
  EstimateResult result{.benchmark = calibration.benchmark,
                        .method = guaranteed ? "guarantee" : calibration.method,
                        .estimate = session.estimate(level),
                        .tasks_run = session.tasks_run(),
                        .tasks_total = static_cast<int>(calibration.tasks.size()),
                        .edition = calibration.edition,
                        .evidence = session.evidence(),
                        .rerun_noise = session.rerun_noise(),
                        .seed = session.options().seed,
                        .guarantee = session.guarantee(level)};
  if (session.why_hints_are_unused().empty()) result.prior = session.options().target.prior;
  const bool is_named = !session.runs().empty() && !session.runs().front().system.empty();
  result.system = is_named ? session.runs().front().system : session.options().target.model;
  place_among_references(calibration, result);
  tally_spending_and_faults(session, result);
  break_down(session, breakdown, level, result);
  const int step = std::clamp((result.tasks_run + 5) / 10 * 10, 10, 100);
  result.outlook = forecast(session, {step, 2 * step}, level);

  std::vector<std::string>& warnings = result.estimate.warnings;
  warnings.append_range(check_runs(session));
  if (const auto failed = session.with_unscored_failed())
    result.with_unscored_failed = failed->estimate(level);
  if (result.method == "irt") {
    warnings.emplace_back(
        "the interval of 'irt' is not calibrated and is often too narrow; that of 'auto' is");
  }
  if (result.unclear_failures > 0) {
    result.without_unclear_failures = estimate_without_unclear(session, level);
  }
  return result;
}

EstimateResult estimate_runs(Session& session, const TargetRuns& target, double level,
                             const Breakdown& breakdown) {
  const std::vector<std::string> warnings = tell_runs(session, target);
  if (session.tasks_run() == 0) {
    const bool has_usable_traces =
        !session.calibration().model->spaces().empty() &&
        std::ranges::any_of(target.runs, [](const Run& run) {
          return !run.vectors.empty() && run.fault != Fault::infrastructure;
        });
    if (!has_usable_traces) {
      fail("no usable outcomes: the results hold {}, and none has a score",
           counted(std::ssize(target.runs), "run"));
    }
  }
  EstimateResult result = describe_estimate(session, level, breakdown);
  result.estimate.warnings.insert(result.estimate.warnings.begin(), warnings.begin(),
                                  warnings.end());
  result.summaries = target.summaries;
  result.judge_cost_usd = target.summary_cost_usd;
  if (target.summary_cost_usd > 0) {
    result.spent_usd = result.spent_usd.value_or(0) + target.summary_cost_usd;
  }
  return result;
}

}  // namespace fewrun
