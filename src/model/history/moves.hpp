#pragma once

#include <Eigen/Core>

// One agent's chance on a task, on a grid of log odds, and the ways in which all chances may move
// from one day to the next. A move of strength s shifts each task's log odds by s, scatters them,
// and breaks a share of the tasks outright, or mends it.

namespace fewrun {

inline constexpr int chance_points = 21;
using ChanceWeights = Eigen::Matrix<float, chance_points, 1>;

/// The chances at the grid's points, ascending.
const ChanceWeights& chance_grid();
/// The prior of a task that is expected to have this chance: a beta distribution worth
/// `concentration` runs.
ChanceWeights chance_prior(double expected, double concentration = 1);

enum class Side { down = -1, up = 1 };

/// Move 0 changes nothing. Each side has a ladder of moves from weak to strong, and the last move
/// is an outage, in which nearly everything fails.
struct Moves {
  static constexpr int rungs = 8;
  static constexpr int count = 2 * rungs + 2;
  static constexpr int outage = count - 1;
  using Values = Eigen::Array<double, count, 1>;

  static constexpr int of(Side side, int rung) { return 1 + rung + (side == Side::up ? rungs : 0); }

  /// Column by move: a task's weights after it.
  static Eigen::Matrix<float, chance_points, count> apply(const ChanceWeights& weights);
  /// Row by move: the expected chance after it, from each point of the grid.
  static const Eigen::Matrix<float, count, chance_points>& expected_chances();
  /// The matrix that takes weights through these shares of the moves.
  static Eigen::Matrix<float, chance_points, chance_points> mixed(const Values& shares);

  /// The same shares of each strength, parted evenly between up and down.
  static Values either_side(Values shares);

  // Priors, each of which sums to 1.

  /// No change, from a baseline whose level is usually off by a move of this strength.
  static Values unchanged(double doubt);
  /// A change that is worth a verdict.
  static Values changed(Side side);
  /// Any day, from the one before.
  static Values daily();
  /// The first day, from what was expected of the tasks.
  static Values first();
};

}  // namespace fewrun
