#pragma once

#include <functional>
#include <initializer_list>
#include <set>
#include <string>
#include <string_view>

#include "files/json_value.hpp"
#include "files/reader.hpp"

namespace fewrun {

/// The keys in the head of a JSON or JSON-lines file, which is how formats are told apart whatever
/// their key order, spacing and file name. A path such as "steps.source" looks through arrays and
/// has at most three keys; "*.resolved" stands for that key under any key at the top.
class JsonKeys {
 public:
  explicit JsonKeys(std::string_view head);

  [[nodiscard]] bool has(std::string_view path) const { return paths_.contains(path); }
  [[nodiscard]] bool has_any(std::initializer_list<std::string_view> paths) const;
  [[nodiscard]] bool has_all(std::initializer_list<std::string_view> paths) const;
  /// The first value is spread over several lines.
  [[nodiscard]] bool is_indented() const { return indented_; }
  [[nodiscard]] bool is_array() const { return array_; }
  /// The head is blank, or ends inside a value.
  [[nodiscard]] bool is_cut_off() const { return cut_off_; }

 private:
  std::set<std::string, std::less<>> paths_;
  bool indented_ = false;
  bool array_ = false;
  bool cut_off_ = false;
};

/// Worked out once for the readers that look at a file in turn; valid until the next file's.
const JsonKeys& keys_of(const InputFile& file);

/// The whole file, without a Markdown code fence that it was pasted in.
std::string read_json_text(InputFile& file);

using JsonVisitor = std::function<void(JsonValue record, const std::string& place)>;

/// Visits a file's one object, each item of its one array, or each of its lines, which are
/// streamed. Text that is not JSON throws, unless `on_fault` is there to take the message.
void for_each_record(InputFile& file, const JsonVisitor& visit,
                     const std::function<void(const std::string&)>& on_fault = {});

}  // namespace fewrun
