#pragma once

#include <string>
#include <vector>

#include "commands/options.hpp"

namespace fewrun::commands {

struct ListedCandidate {
  std::string name;
  std::string command;  ///< Empty if it has none of its own.
};

/// Reads a table with the columns `candidate` and perhaps `command`, a YAML or JSON map from names
/// to commands, or a name on each line.
std::vector<ListedCandidate> read_candidates(const Input& input);

}  // namespace fewrun::commands
