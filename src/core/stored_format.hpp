#pragma once

#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>

#include "fewrun/error.hpp"
#include "fewrun/json.hpp"

namespace fewrun {

// What a stored JSON file gives as its "format", with the quotes. It stands in the first line.
inline constexpr std::string_view calibration_format = R"("fewrun-calibration")";
inline constexpr std::string_view proxy_calibration_format = R"("fewrun-proxy-calibration")";

inline bool file_has_format(const std::filesystem::path& path, std::string_view format) {
  if (!std::filesystem::is_regular_file(path)) return false;
  std::string head(4096, '\0');
  std::ifstream(path, std::ios::binary).read(head.data(), std::ssize(head));
  return head.contains(format);
}

/// What `read` makes of a stored file whose "version" is at most `newest`. `name` and `kind`, such
/// as "calibration", are for the messages.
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
