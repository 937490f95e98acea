#pragma once

#include <nlohmann/json.hpp>

#include <optional>
#include <string>

namespace fewrun {

using Json = nlohmann::json;

template <typename Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

/// Names from users' files may hold bytes that are not UTF-8; they must not stop the output.
inline std::string json_text(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace fewrun
