#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "fewrun/calibration.hpp"

// The short backtest whose figures a calibration carries.

namespace fewrun {

/// 20, or half of the tasks if that is fewer.
int usual_budget(int tasks);

/// Cross-validates `fit` in five folds that keep relatives together. The targets are the systems
/// that ran nearly all tasks. `needs_training` is false where `fit` can do without any system. The
/// result is unset if there is no target. Throws if the method cannot be fitted to a fold.
std::optional<HeldOut> measure_held_out(const References& references,
                                        const std::function<Calibration(const References&)>& fit,
                                        bool needs_training, std::uint64_t seed);

/// The figures over the systems of both.
std::optional<HeldOut> pooled(const std::optional<HeldOut>& first,
                              const std::optional<HeldOut>& second);

}  // namespace fewrun
