#pragma once

#include <filesystem>
#include <span>
#include <string_view>

#include "fewrun/runs.hpp"

namespace fewrun::live {

/// Writes `results.csv`, or `results-SYSTEM.csv`, which any command reads as a plain table.
void write_results_table(const std::filesystem::path& folder, std::string_view system,
                         std::span<const Run> runs);

}  // namespace fewrun::live
