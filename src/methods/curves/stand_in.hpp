#pragma once

#include "fewrun/calibration.hpp"

namespace fewrun {

/// Saved task curves for a calibration that has none, since another method fitted it or it has no
/// references. They come from the tasks' pass rates alone: all are equally steep, and there are no
/// factors. Without references, every task starts at an even chance.
Json stand_in_curves(const Calibration& calibration);

}  // namespace fewrun
