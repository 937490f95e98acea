#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace fewrun {

inline constexpr int json_nesting_limit = 256;

/// A view into a JsonDocument. Harnesses leave fields out or null at will, so looking up what is
/// absent, or asking for the wrong type, gives an empty answer and never throws.
class JsonValue {
 public:
  JsonValue() = default;

  JsonValue operator[](std::string_view key) const;
  /// The first of these fields that is present and not null.
  [[nodiscard]] JsonValue first_of(std::initializer_list<std::string_view> keys) const;
  /// True also for a field that is null.
  [[nodiscard]] bool has(std::string_view key) const { return (*this)[key].element_[0] != 0; }

  /// Present and not null.
  explicit operator bool() const;
  [[nodiscard]] bool is_string() const;
  [[nodiscard]] bool is_array() const;
  [[nodiscard]] bool is_object() const;
  [[nodiscard]] bool is_container() const { return is_array() || is_object(); }
  /// These two go by `number()`, so an exit code of 2 is true, and an absent value is neither.
  [[nodiscard]] bool is_true() const { return number().value_or(0) != 0; }
  [[nodiscard]] bool is_false() const { return number() == 0; }

  /// A number, or a boolean as 0 or 1; either may be in quotes.
  [[nodiscard]] std::optional<double> number() const;
  [[nodiscard]] std::string_view string() const;
  /// The string as `folded_name` gives it, for comparing labels such as roles.
  [[nodiscard]] std::string label() const;
  /// The value as text: a string unchanged, "" for null, and anything else as compact JSON with
  /// sorted keys. A final ".0" is dropped from a number, so the id 12.0 gives "12".
  [[nodiscard]] std::string text() const;

  [[nodiscard]] std::vector<JsonValue> items() const;
  [[nodiscard]] JsonValue front() const;
  /// Sorted by key.
  [[nodiscard]] std::vector<std::pair<std::string_view, JsonValue>> fields() const;

 private:
  friend struct JsonAccess;
  /// A simdjson element, hidden so that only one file has to compile that library's header.
  std::array<std::uintptr_t, 2> element_{};
};

/// Parses JSON as Python writes it: NaN and Infinity read as null, and a lone surrogate as U+FFFD.
class JsonDocument {
 public:
  JsonDocument();
  JsonDocument(const JsonDocument&) = delete;
  JsonDocument& operator=(const JsonDocument&) = delete;
  ~JsonDocument();

  /// Both invalidate the values of any earlier text. For invalid JSON, `parse` throws an Error
  /// whose message starts with `place`, and `try_parse` returns an absent value.
  JsonValue parse(std::string_view text, std::string_view place);
  JsonValue try_parse(std::string_view text);

 private:
  struct Parser;
  std::unique_ptr<Parser> parser_;
};

}  // namespace fewrun
