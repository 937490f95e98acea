#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fewrun/session.hpp"

// Diagnostics for the estimate page, computed by replaying a session's runs into fresh sessions.

namespace fewrun {

/// The estimate as it stood after one scored run.
struct PathPoint {
  int runs = 0;  ///< The number of scored runs so far, including this one.
  std::string task;
  double task_score = 0;
  Estimate estimate;
};

/// The estimate after each scored run, in the order told, ending in the session's own estimate. A
/// long session is thinned to about `most_points`, keeping more of the early runs, where the
/// interval moves most.
std::vector<PathPoint> estimate_path(const Session& session, double level, int most_points = 60);

/// A task's score beside its cross-validated prediction.
struct Expectation {
  std::string task;
  double score = 0;  ///< Mean over its trials.
  /// Predicted from the target's runs on other tasks only. If the method has no task model, it is
  /// the references' pass rate.
  double expected = 0;
  std::optional<double> pass_rate;  ///< Of the references.
};

/// One for each scored task, the furthest from expectation first.
std::vector<Expectation> task_expectations(const Session& session);

}  // namespace fewrun
