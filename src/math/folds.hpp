#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "fewrun/accuracy.hpp"
#include "fewrun/runs.hpp"

namespace fewrun {

struct Fold {
  std::vector<int> training;
  std::vector<int> held_out;
};

std::span<const std::string_view> all_holdout_names();

/// Makes one fold for each group of `holdout`. Systems that do not state the attribute form one
/// group, except that `rolling` leaves the undated out. `stronger` needs the systems' `scores`.
/// Throws where the split would leave nothing to train on.
std::vector<Fold> make_folds(std::span<const SystemInfo> systems, Holdout holdout,
                             std::uint64_t seed = 0, std::span<const double> scores = {});

/// Makes at most `count` folds of near-equal size, for cross-validation inside a training set. The
/// groups of `strictest_holdout` are never split. The result is empty with fewer than two systems.
std::vector<Fold> inner_folds(std::span<const SystemInfo> systems, int count);

}  // namespace fewrun
