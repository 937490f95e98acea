#pragma once

#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>

#include "fewrun/error.hpp"
#include "fewrun/json.hpp"

namespace fewrun {

// The "format" values of stored JSON files, including the quotes. `file_has_format` looks for them
// in the first 4 KiB of a file.
inline constexpr std::string_view calibration_format = R"("fewrun-calibration")";
inline constexpr std::string_view proxy_calibration_format = R"("fewrun-proxy-calibration")";

inline bool file_has_format(const std::filesystem::path& path, std::string_view format) {
  if (!std::filesystem::is_regular_file(path)) return false;
  std::string head(4096, '\0');
  std::ifstream(path, std::ios::binary).read(head.data(), std::ssize(head));
  return head.contains(format);
}

/// Parses `content` and returns `read(json)`. Throws Error if the file is damaged or its "version"
/// is above `newest`. The file's `name` and `kind`, such as "calibration", appear in the messages.
template <typename Read>
auto read_versioned_json(std::string_view content, std::string_view name, std::string_view kind,
                         int newest, Read read) {
  int version = 0;
  try {
    const Json saved = Json::parse(content);
    version = saved.at("version");
    if (version <= newest) return read(saved);
  } catch (const std::exception& error) {
    fail("{}: the {} is damaged or cut short: {}", name, kind, error.what());
  }
  fail("{}: has format version {}, newer than the {} that this fewrun reads; upgrade fewrun", name,
       version, newest);
}

}  // namespace fewrun
