#pragma once

#include <initializer_list>
#include <limits>
#include <string_view>

#include "files/json_value.hpp"
#include "files/reader.hpp"

namespace fewrun {

/// The structure of the start of a JSON or JSON-lines file. Formats are told apart by it, whatever
/// their key order, spacing and file name.
///
/// The text may end anywhere or be damaged, since such a file must still reach its reader to be
/// reported. So it is first mended into valid JSON, in which keys and short strings are real, long
/// strings are placeholders and every number is 0.
class JsonHead {
 public:
  /// Reading stops after `most_values` values, containers included.
  explicit JsonHead(std::string_view text, int most_values = std::numeric_limits<int>::max());

  /// The first value at the top; absent where the text does not start like JSON.
  [[nodiscard]] JsonValue first() const { return values_.front(); }

  /// Whether any value at the top has this path of keys. A path such as "steps.source" looks
  /// through arrays, and "*" stands for any key.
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
  JsonValue values_;  ///< An array of the values at the top.
  bool indented_ = false;
  bool cut_off_ = false;
};

/// Worked out once for the readers that look at a file in turn; valid until the next file's.
const JsonHead& json_head(const InputFile& file);

}  // namespace fewrun
