#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "fewrun/runs.hpp"

namespace fewrun {

/// One estimate of a reference by a model that was fitted without it.
struct HeldOutError {
  int system = 0;
  int size = 0;         ///< The index in `sizes` of the number of tasks seen.
  bool chosen = false;  ///< Its tasks were chosen adaptively, not at random.
  bool newer = false;   ///< It was held out for being newer, not with its family.
  double ratio = 0;     ///< The absolute error on the arcsine scale, over `arcsine_sd`.
};

/// Cross-validates the curve model by date and by family, on both chosen and random tasks. `sizes`
/// are the ascending numbers of tasks at which errors are recorded.
std::vector<HeldOutError> held_out_errors(const References& references,
                                          std::span<const double> scores,
                                          std::span<const int> sizes, std::uint64_t seed);

}  // namespace fewrun
