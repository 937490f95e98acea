#pragma once

#include <functional>
#include <string>

#include "files/json_head.hpp"
#include "files/reader.hpp"

namespace fewrun {

/// The whole file, without comments or a code fence around it.
std::string read_json_text(InputFile& file);

using JsonVisitor = std::function<void(JsonValue record, const std::string& place)>;

/// Visits the records of a JSON or JSON-lines file: each top-level value, or each item if the value
/// is an array. `place` is for messages, such as "runs.jsonl, line 3". Invalid JSON throws an
/// Error, unless `on_error` is given, which then receives the message.
void for_each_record(InputFile& file, const JsonVisitor& visit,
                     const std::function<void(const std::string&)>& on_error = {});

}  // namespace fewrun
