#pragma once

#include <cstdint>
#include <vector>

#include "fewrun/calibration.hpp"
#include "fewrun/show.hpp"

// Systems lie close on the map when they depart from their expected results on the same tasks.

namespace fewrun {

/// Empty where the calibration's method has no map.
SystemMap system_map(const Calibration& calibration);

/// The map that the default method gives for these outcomes; empty for too few systems.
SystemMap system_map(const References& references, std::uint64_t seed = 0);

}  // namespace fewrun
