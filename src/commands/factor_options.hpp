#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "commands/shared_options.hpp"
#include "fewrun/rank.hpp"

namespace fewrun::commands {

/// From "NAME=a,b,c".
Factor parse_factor(std::string_view text);

/// Each system's cells in these columns of --systems. Without that option they come from any table
/// among the results, or `systems.csv` in their folders, that has the columns.
std::map<std::string, std::vector<std::string>> read_levels(const SourceArguments& results,
                                                            std::span<const std::string> factors);

}  // namespace fewrun::commands
