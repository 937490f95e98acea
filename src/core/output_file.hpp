#pragma once

#include <filesystem>
#include <string_view>

// The files whose names the user gives. Each replaces only an empty file, or one that fewrun wrote
// as the same kind, so that a slip such as `-o *.csv` costs nobody their results.

namespace fewrun {

enum class OutputKind { calibration, proxy_calibration, page, summary };

/// Throws where `write_output` would, so call it before long or paid work. The file may lie in
/// `new_folder`, which the command is about to make.
void check_output(const std::filesystem::path& path, OutputKind kind,
                  const std::filesystem::path& new_folder = {});

void write_output(const std::filesystem::path& path, OutputKind kind, std::string_view content);

}  // namespace fewrun
