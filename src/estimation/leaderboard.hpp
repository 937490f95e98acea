#pragma once

#include <span>
#include <string>
#include <vector>

#include "fewrun/calibration.hpp"

namespace fewrun {

/// A system, with the keys under which its model is looked up.
struct Standing {
  explicit Standing(SystemInfo info, double total = 0);

  SystemInfo system;
  double score;
  std::string model;       ///< Its `model_key`, or empty if it has no `base_model`.
  std::string base_model;  ///< Its `base_model_key`.
};

/// The systems with a score on one benchmark. Those that ran under half of the tasks are left out.
struct Leaderboard {
  std::string benchmark;
  std::vector<Standing> entries;
  bool has_targets_tasks = false;  ///< Known only of a shipped one.

  /// The entry with this system's name, if any.
  [[nodiscard]] std::vector<const Standing*> by_name(const Standing& wanted) const;
  /// The entries of its model or, failing that, of another snapshot or effort of that model.
  [[nodiscard]] std::vector<const Standing*> by_model(const Standing& wanted) const;
};

double mean_score(std::span<const Standing* const> entries);

Leaderboard leaderboard_of(const Calibration& calibration);
Leaderboard leaderboard_of(const References& references);

/// Of the newest edition of each shipped calibration. `task_ids` are the target's, in order.
std::vector<Leaderboard> shipped_leaderboards(std::span<const std::string> task_ids);

}  // namespace fewrun
