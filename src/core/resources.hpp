#pragma once

#include <string_view>
#include <vector>

namespace fewrun {

/// A file of the project's resources/ or examples/ folder, built into the library.
struct Resource {
  std::string_view name;  ///< Such as "calibrations/gaia.json" or "examples/simulated-main.csv".
  std::string_view content;
};

const std::vector<Resource>& resources();

std::string_view version();

}  // namespace fewrun
