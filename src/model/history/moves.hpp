#pragma once

#include <Eigen/Core>
#include <array>

// One agent's chance on a task, on a grid of log odds, and the ways in which all chances may move
// from one day to the next. An uneven move, as by another model, shifts each task's log odds,
// scatters them, and breaks or mends some tasks outright. An even one, as by a tighter limit or a
// flaky tool, shifts all alike and turns a share of the outcomes.

namespace fewrun {

inline constexpr int chance_points = 21;
using ChanceWeights = Eigen::Matrix<float, chance_points, 1>;

/// The chances at the grid's points, ascending.
const ChanceWeights& chance_grid();
/// The prior of a task that is expected to have this chance: a beta distribution worth
/// `concentration` runs.
ChanceWeights chance_prior(double expected, double concentration = 1);

enum class Side { down = -1, up = 1 };
enum class MoveKind { uneven, even };
inline constexpr std::array move_kinds{MoveKind::uneven, MoveKind::even};

/// Move 0 changes nothing. Each side and kind has a ladder of moves from weak to strong, and the
/// last move is an outage, in which nearly everything fails.
struct Moves {
  static constexpr int rungs = 8;
  static constexpr int count = 4 * rungs + 2;
  static constexpr int outage = count - 1;
  using Values = Eigen::Array<double, count, 1>;

  static constexpr int of(Side side, MoveKind kind, int rung) {
    return 1 + rung + rungs * (static_cast<int>(kind) + (side == Side::up ? 2 : 0));
  }

  /// Column by move: a task's weights after it.
  static Eigen::Matrix<float, chance_points, count> apply(const ChanceWeights& weights);
  /// Row by move: the expected chance after it, from each point of the grid.
  static const Eigen::Matrix<float, count, chance_points>& expected_chances();
  /// The matrix that takes weights through these shares of the moves.
  static Eigen::Matrix<float, chance_points, chance_points> mixed(const Values& shares);

  /// The same shares of each strength, parted evenly between up and down.
  static Values either_side(Values shares);

  // Priors, each of which sums to 1.

  static Values none() { return Eigen::Matrix<double, count, 1>::Unit(0); }
  /// No change, from a baseline whose level rests on so many runs.
  static Values unchanged(double runs);
  /// A change that is worth a verdict.
  static Values changed(Side side);
  /// Any day, from the one before.
  static Values daily();
  /// The first day, from what was expected of the tasks.
  static Values first();
};

}  // namespace fewrun
