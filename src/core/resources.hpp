#pragma once

#include <string_view>
#include <vector>

namespace fewrun {

/// A file of the project's resources/ folder, built into the library.
struct Resource {
  std::string_view name;  ///< Relative path, such as "calibrations/terminal-bench-2.json".
  std::string_view content;
};

const std::vector<Resource>& resources();

std::string_view version();

}  // namespace fewrun
