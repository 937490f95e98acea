#pragma once

#include <string_view>

#include "fewrun/error.hpp"
#include "fewrun/json.hpp"

namespace fewrun {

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
