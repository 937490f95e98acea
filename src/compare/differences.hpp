#pragma once

#include "compare/comparison.hpp"

// What a comparison reports besides the scores: the tasks that flipped, and the costs.

namespace fewrun {

/// Fills in `won`, `lost` and `flips`. The logs of a system that a command ran are in `folder`.
void list_flips(const Comparison& comparison, const std::filesystem::path& folder,
                CompareResult& result);

CostComparison compare_costs(const Session& a, const Session& b, double level);

}  // namespace fewrun
