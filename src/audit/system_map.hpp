#pragma once

#include <cstdint>
#include <vector>

#include "fewrun/calibration.hpp"
#include "fewrun/show.hpp"

// A 2-D map of the references, on which systems with similar residuals over the tasks lie close.

namespace fewrun {

/// Empty where the calibration's method has no map.
SystemMap system_map(const Calibration& calibration);

/// The map that the default method gives for these outcomes; empty for too few systems.
SystemMap system_map(const References& references, std::uint64_t seed = 0);

}  // namespace fewrun
