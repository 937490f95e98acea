#pragma once

#include <span>
#include <vector>

#include "fewrun/session.hpp"

namespace fewrun {

/// Plans `sets` sets of tasks that are about equally informative, any one of which may be run next.
/// Sets overlap only if too few tasks are left to keep them apart, and are short only if fewer than
/// `tasks_per_set` tasks are left.
std::vector<std::vector<int>> plan_rotation(const Session& session, int tasks_per_set, int sets);

/// Throws unless `set_size` is positive and `sets` is from 1 to 100.
void check_rotation(int set_size, int sets);

/// The largest share of one set that another also holds.
double largest_overlap(std::span<const std::vector<int>> sets);

}  // namespace fewrun
