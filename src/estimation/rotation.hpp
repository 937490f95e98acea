#pragma once

#include <span>
#include <vector>

#include "fewrun/session.hpp"

namespace fewrun {

/// `sets` near-equally informative sets of tasks, any one of which may be run next. They overlap
/// only where too few tasks are left, and are shorter only if fewer than `tasks_per_set` are.
std::vector<std::vector<int>> plan_rotation(const Session& session, int tasks_per_set, int sets);

/// Throws unless both are in range.
void check_rotation(int set_size, int sets);

/// The largest share of one set that another also holds.
double largest_overlap(std::span<const std::vector<int>> sets);

}  // namespace fewrun
