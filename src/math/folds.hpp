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

/// Systems that do not state the attribute form one group. Throws where the split would leave
/// nothing to train on.
std::vector<Fold> make_folds(std::span<const SystemInfo> systems, Holdout holdout,
                             std::uint64_t seed = 0);

/// At most `count` folds of near-equal size for tuning inside a training set. Each keeps relatives
/// together: by family where there are enough, else by model, else system by system. Empty with
/// fewer than two systems.
std::vector<Fold> inner_folds(std::span<const SystemInfo> systems, int count);

}  // namespace fewrun
