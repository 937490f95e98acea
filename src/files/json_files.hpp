#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "files/json_head.hpp"
#include "files/reader.hpp"

namespace fewrun {

/// The whole file, without comments or a code fence around it.
std::string read_json_text(InputFile& file);

using JsonVisitor = std::function<void(JsonValue record, const std::string& place)>;

/// Visits a file's one object, each item of its one array, or each of its lines, which are
/// streamed. Text that is not JSON throws, unless `on_fault` is there to take the message.
void for_each_record(InputFile& file, const JsonVisitor& visit,
                     const std::function<void(const std::string&)>& on_fault = {});

}  // namespace fewrun
