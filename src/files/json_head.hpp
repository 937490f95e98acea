#pragma once

#include <initializer_list>
#include <limits>
#include <string_view>

#include "files/json_value.hpp"
#include "files/reader.hpp"

namespace fewrun {

/// The structure of the start of a JSON or JSON-lines file. Readers recognise their formats by it,
/// whatever the key order, spacing and file name.
///
/// The text may be truncated or damaged, since such a file must still reach its reader to be
/// reported. It is therefore first repaired into valid JSON, which keeps keys and short strings,
/// replaces long strings with a placeholder, and makes every number 0.
class JsonHead {
 public:
  /// Reading stops after `max_values` values, containers included.
  explicit JsonHead(std::string_view text, int max_values = std::numeric_limits<int>::max());

  /// The first top-level value; absent where the text does not start like JSON.
  [[nodiscard]] JsonValue first() const { return values_.front(); }

  /// Whether any top-level value has this path of keys. Arrays are searched item by item, so
  /// "steps.source" matches {"steps": [{"source": 1}]}. In "*.resolved", `*` stands for any key.
  [[nodiscard]] bool has(std::string_view path) const;
  [[nodiscard]] bool has_any(std::initializer_list<std::string_view> paths) const;
  [[nodiscard]] bool has_all(std::initializer_list<std::string_view> paths) const;

  [[nodiscard]] bool is_array() const { return first().is_array(); }
  /// Whether the first value is spread over several lines.
  [[nodiscard]] bool is_indented() const { return indented_; }
  /// Whether the text is blank, or ends inside a value.
  [[nodiscard]] bool is_cut_off() const { return cut_off_; }

 private:
  JsonDocument document_;
  JsonValue values_;  ///< An array of the top-level values.
  bool indented_ = false;
  bool cut_off_ = false;
};

/// The JsonHead of `file`, cached because every reader asks for it in turn. The reference is valid
/// until the same thread calls this function for another file.
const JsonHead& json_head(const InputFile& file);

}  // namespace fewrun
