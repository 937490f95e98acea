#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fewrun/session.hpp"

// A second look at a session's runs, by telling them to fresh sessions.

namespace fewrun {

/// The estimate as it stood after one scored run.
struct PathPoint {
  int runs = 0;  ///< Scored ones so far, with this one.
  std::string task;
  double task_score = 0;
  Estimate estimate;
};

/// In the order told, ending in the session's own estimate. A long session is thinned to about
/// `most_points`, keeping more of the early runs, where the interval moves most.
std::vector<PathPoint> estimate_path(const Session& session, double level, int most_points = 60);

/// A task's result beside what was to be expected of it.
struct Expectation {
  std::string task;
  double score = 0;  ///< Mean over its trials.
  /// From the target's runs on other tasks, never from this one's. The references' pass rate where
  /// the method has no task model.
  double expected = 0;
  std::optional<double> pass_rate;  ///< Of the references.
};

/// One for each scored task, the furthest from expectation first.
std::vector<Expectation> task_expectations(const Session& session);

}  // namespace fewrun
