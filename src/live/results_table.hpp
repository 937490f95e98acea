#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "fewrun/runs.hpp"

namespace fewrun::live {

/// Writes a plain table, which any command reads. It has columns for the system and the benchmark
/// if the runs name those.
void write_results_table(const std::filesystem::path& path, std::span<const Run> runs);

}  // namespace fewrun::live
