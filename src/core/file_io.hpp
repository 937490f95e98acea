#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace fewrun {

std::string read_file(const std::filesystem::path& path);

/// After a crash or a full disk, the file holds its old content or the new, never a part.
void write_file_atomically(const std::filesystem::path& path, std::string_view content);

}  // namespace fewrun
