#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace fewrun {

std::string read_file(const std::filesystem::path& path);

/// Throws where the file could not be written, so that a command can say so before long or paid
/// work. The file may lie in `new_folder`, which the command is about to make.
void require_writable(const std::filesystem::path& path,
                      const std::filesystem::path& new_folder = {});

/// After a crash or a full disk, the file holds its old content or the new, never a part.
void write_file_atomically(const std::filesystem::path& path, std::string_view content);

}  // namespace fewrun
