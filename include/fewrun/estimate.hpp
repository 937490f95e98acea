#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fewrun/plan.hpp"
#include "fewrun/sources.hpp"

// From a target's runs to its estimated score, rank and spending. Most callers need only
// `estimate_runs`; the other functions are its steps.

namespace fewrun {

/// Keeps the runs that are on the calibration's benchmark, and adds a warning if there were others.
/// Throws if a task is unknown, or if the runs name several benchmarks that could each be the one.
TargetRuns on_calibrated_benchmark(TargetRuns target, const Calibration& calibration);

/// Tells the session the runs that are on its benchmark and that it has not been told before.
/// Returns warnings, including `target.warnings`. Throws as `on_calibrated_benchmark` does, and if
/// the session's earlier runs are of another system.
std::vector<std::string> tell_runs(Session& session, const TargetRuns& target);

/// What to estimate besides the total.
struct Breakdown {
  bool by_category = false;
  bool predictions = false;
  /// The k of pass@k and pass^k. If unset, it is the references' usual number of trials, and they
  /// are left out where the references have no repeated trials.
  std::optional<int> pass_k;
};

/// The answer of a gate, which passes or fails only on evidence.
enum class GateResult { undecided, passed, failed };

std::string_view gate_result_name(GateResult result);

/// Whether a score is at least `floor`. It is undecided while the interval lies on both sides.
struct FloorGate {
  double floor = 0;
  GateResult result = GateResult::undecided;
  std::string withheld;  ///< Why it is undecided although the interval would pass it, if it is.
};

/// The estimate must be that of a session with `SessionOptions::for_gate`, or a hint could pass an
/// agent that fails everything.
FloorGate check_floor(const Estimate& estimate, double floor);

struct TaskPrediction {
  std::string task;
  double chance = 0;  ///< As in `Session::task_chances`.
};

struct EstimateResult {
  std::string benchmark;
  std::string method;
  Estimate estimate;  ///< Its warnings include those about the runs themselves.
  int tasks_run = 0;
  int tasks_total = 0;
  int runs = 0;  ///< The number of scored runs, counting every trial of a task.

  /// The target's place among the references and itself, 1 being the best; `rank_best` and
  /// `rank_worst` are the places of the interval's ends.
  int rank = 1;
  int rank_best = 1;
  int rank_worst = 1;
  int rank_of = 1;
  std::vector<ReferenceSummary> nearest;  ///< Up to three references with the closest scores.

  std::optional<double> spent_usd;  ///< Over the runs whose cost is known.
  int runs_without_cost = 0;
  std::optional<double> full_cost_usd;  ///< The likely cost of running every task once.
  std::vector<Outlook> outlook;

  std::vector<std::string> rerun;  ///< Tasks whose only runs the infrastructure broke.
  int unclear_failures = 0;        ///< The number of scored runs with `Fault::unknown`.
  std::optional<Estimate> without_unclear_failures;

  std::vector<GroupEstimate> groups;
  std::vector<TaskPrediction> predictions;
  std::optional<PassRates> pass_rates;
  /// With the tasks in `rerun` as failures, if they are more than a few. `estimate`'s interval then
  /// covers this one.
  std::optional<Estimate> with_unscored_failed;
  std::optional<FloorGate> at_least;  ///< Set by the caller, or by `run_live`, if there is a floor.
  int edition = 0;                    ///< As in `Calibration`.
  std::string leaderboard_date;       ///< Of the newest system behind the rank; may be empty.
  std::string evidence;               ///< As in `Session::evidence`.
  std::optional<ScorePrior> prior;
  /// What a page calls the target: the name in its runs, or else its model. It may be empty.
  std::string system;
  RerunNoise rerun_noise;
  std::vector<RunSummary> summaries;
  double judge_cost_usd = 0;  ///< What they cost. It is part of `spent_usd`.
  std::uint64_t seed = 0;
  std::optional<GuaranteeRecord> guarantee;
};

/// Everything that `fewrun estimate` says about a session as it stands.
EstimateResult describe_estimate(const Session& session, double level = 0.9,
                                 const Breakdown& breakdown = {});

/// Tells the session the runs, then describes it. Throws where none of them is usable.
EstimateResult estimate_runs(Session& session, const TargetRuns& target, double level = 0.9,
                             const Breakdown& breakdown = {});

namespace report {

Json outlook_json(const Outlook& outlook);

Json estimate_json(const EstimateResult& result);
std::string estimate_text(const EstimateResult& result);
/// The part of that text with the groups and the predictions; it may be empty.
std::string breakdown_text(const EstimateResult& result);

/// An HTML page. `result` must describe `session`.
std::string estimate_page(const Session& session, const EstimateResult& result);

}  // namespace report

}  // namespace fewrun
