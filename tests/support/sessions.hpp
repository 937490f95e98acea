#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "fewrun/session.hpp"

namespace fewrun::test {

inline std::shared_ptr<const Calibration> fitted(const References& references,
                                                 std::string_view method = "auto") {
  return std::make_shared<Calibration>(fit_calibration(references, method));
}

inline void tell_score(Session& session, int task, double score) {
  session.tell({.task = session.calibration().tasks[task].id, .score = score});
}

/// Asks and tells `count` tasks one by one; `row` holds one outcome for each task.
inline std::vector<int> play(Session& session, const std::vector<Outcome>& row, int count) {
  std::vector<int> tasks;
  while (std::ssize(tasks) < count) {
    const int task = tasks.emplace_back(session.ask().at(0));
    tell_score(session, task, row[task].score);
  }
  return tasks;
}

inline double row_score(const std::vector<Outcome>& row) {
  double total = 0;
  for (const Outcome& outcome : row) total += outcome.score;
  return total / std::ssize(row);
}

inline bool covers(const Estimate& estimate, double truth) {
  return estimate.low - 1e-9 <= truth && truth <= estimate.high + 1e-9;
}

}  // namespace fewrun::test
