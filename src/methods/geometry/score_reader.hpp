#pragma once

#include <Eigen/Core>
#include <optional>
#include <span>
#include <vector>

#include "methods/geometry/trace_table.hpp"

namespace fewrun {

/// What one trace says of the system that made it.
struct Reading {
  double lead = 0;     ///< Its score less the references' mean score.
  double novelty = 0;  ///< Squared distance from the task's centre; 1 for a typical reference.
};

/// Reads a system's score from one trace by two ridge regressions: one over all tasks, which learns
/// habits, and one for each task on what the first left, which learns what strong systems do there.
/// Both are linear, so a task needs one weight vector however many references there are.
struct ScoreReader {
  Eigen::MatrixXf centres;  ///< A column for each task.
  Eigen::MatrixXf weights;
  /// The references' mean squared distance from each centre; 0 where a task cannot be read.
  std::vector<float> spreads;
  /// The references' own range of leads. An odd trace must not read as a wild score.
  double least_lead = 0;
  double most_lead = 0;

  /// Unset for a task with fewer than two references' traces.
  [[nodiscard]] std::optional<Reading> read(int task, std::span<const float> trace) const;
};

ScoreReader fit_score_reader(TraceTable table, const Eigen::VectorXd& scores);

}  // namespace fewrun
