#pragma once

#include <string>

namespace fewrun::live {

/// What an experiment asks of its folder.
struct Design {
  std::string name;  ///< Settings that a resumed run must repeat, such as the guarantee's seed.
  bool stops_on_results = false;
  /// Its answer can let a change through, so it takes no runs from before the agent's files
  /// changed.
  bool is_gate = false;
};

}  // namespace fewrun::live
