#pragma once

#include <string>
#include <string_view>

#include "files/reader.hpp"

namespace fewrun::harnesses {

/// Harbor ends a trial's name with random letters, so the name tells the run wherever it is filed.
bool is_harbor_trial_name(std::string_view trial, std::string_view task);

/// For a trial that has a trajectory and a reward file, but no result.json to name its system.
void note_harbor_system(Records& records, const std::string& trial, const std::string& system);

}  // namespace fewrun::harnesses
