#pragma once

#include <span>
#include <string>
#include <vector>

#include "compare/named_sessions.hpp"
#include "model/joint/joint_posterior.hpp"

namespace fewrun {

/// Systems as the cells of a sweep. Every combination of levels has at least one.
struct Sweep {
  std::vector<Factor> factors;
  Levels levels;

  /// One system for each combination. Throws if there are more than `most_cells`, or if a factor
  /// has fewer than two levels or is named twice.
  static Sweep of_all(std::vector<Factor> factors, long most_cells);

  /// "model=small,prompt=short". The factors are sorted, so that their order does not matter.
  [[nodiscard]] std::string cell_name(int system) const;
  [[nodiscard]] std::vector<std::string> level_names(int system) const;
};

/// The sweep that the options make of these systems. It adds a session with no runs for each cell
/// that has none, and leaves out, with a warning, systems whose levels are not known.
Sweep complete_sweep(std::vector<NamedSession>& sessions, const RankOptions& options,
                     std::vector<std::string>& warnings);

/// Sets the ranking's factors, effects and interactions. `draws` are of the systems' scores.
void describe_effects(const Sweep& sweep, const Eigen::ArrayXXf& draws, Ranking& ranking);

}  // namespace fewrun
