#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fewrun/plan.hpp"
#include "fewrun/sources.hpp"

namespace fewrun {

/// Leaves out runs on other benchmarks, with a warning. Throws where a task is unknown, and where
/// the runs are on several benchmarks that could each be the calibration's.
TargetRuns on_calibrated_benchmark(TargetRuns target, const Calibration& calibration);

/// Tells the session those runs on its benchmark that it does not hold yet, and returns warnings,
/// those of reading included. Throws as above.
std::vector<std::string> tell_runs(Session& session, const TargetRuns& target);

struct EstimateResult {
  std::string benchmark;
  std::string method;
  Estimate estimate;  ///< Its warnings include those about the runs themselves.
  int tasks_run = 0;
  int tasks_total = 0;
  int runs = 0;  ///< Scored ones, with repeated trials.

  /// The target's place among the references and itself, 1 being the best; `rank_best` and
  /// `rank_worst` are the places of the interval's ends.
  int rank = 1;
  int rank_best = 1;
  int rank_worst = 1;
  int rank_of = 1;
  std::vector<ReferenceSummary> nearest;

  std::optional<double> spent_usd;  ///< Over the runs whose cost is known.
  int runs_without_cost = 0;
  std::optional<double> full_cost_usd;
  std::vector<Outlook> outlook;

  std::vector<std::string> rerun;  ///< Tasks whose only runs the infrastructure broke.
  int unclear_failures = 0;        ///< Runs of `Fault::unknown`.
  std::optional<Estimate> without_unclear_failures;
};

/// Everything that `fewrun estimate` says about a session as it stands.
EstimateResult describe_estimate(const Session& session, double level = 0.9);

/// Tells the session the runs, then describes it. Throws where none of them is usable.
EstimateResult estimate_runs(Session& session, const TargetRuns& target, double level = 0.9);

namespace report {

Json outlook_json(const Outlook& outlook);

Json estimate_json(const EstimateResult& result);
std::string estimate_text(const EstimateResult& result);

/// `result` describes `session`.
std::string estimate_page(const Session& session, const EstimateResult& result);

}  // namespace report

}  // namespace fewrun
