#pragma once

#include <span>
#include <vector>

#include "fewrun/runs.hpp"

// Where on the scale of ability two systems stand, and which tasks would tell them apart.

namespace fewrun {

/// A task's chance of a pass by ability, on a scale where the mean slope is about 1 and the typical
/// reference stands at 0.
struct TaskCurve {
  double intercept = 0;
  double slope = 1;

  /// Never nearer than 1% to 0 or 1, so that no one surprise outweighs all else.
  [[nodiscard]] double chance(double ability) const;
};

struct Standing {
  double ability = 0;
  double variance = 1;
};

struct PairStanding {
  Standing first;
  Standing second;
};

/// The system with fewer results is expected near the other.
PairStanding place_pair(std::span<const TaskCurve> curves, std::span<const Cell> first,
                        std::span<const Cell> second);

/// The squared expected difference on a task over its mean square, at a gap between the two that is
/// still plausible. It is the same whichever is ahead, and sees neither's outcome on the task: to
/// choose the tasks that one has failed would make the other look better, even if it were the same.
double separating_power(const TaskCurve& curve, const PairStanding& standing);

}  // namespace fewrun
