#include "files/tables/json_outline.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "fewrun/json.hpp"
#include "files/tables/cells.hpp"
#include "files/tables/columns.hpp"

namespace fewrun {
namespace {

constexpr int outlined_rows = 50;
constexpr int outlined_values = 2000;
constexpr std::size_t outlined_keys = 200;

/// Builds a value as the library does, but keeps what it has at an error or past a limit.
class LeadingValue : public nlohmann::json_sax<Json> {
 public:
  Json value;
  std::size_t fault_byte = 0;  ///< From 1.

  /// Unless it `keeps` the value, it reads on to the first fault.
  explicit LeadingValue(bool keeps) : keeps_(keeps) {}

  bool null() override { return put(nullptr); }
  bool boolean(bool flag) override { return put(flag); }
  bool number_integer(number_integer_t number) override { return put(number); }
  bool number_unsigned(number_unsigned_t number) override { return put(number); }
  bool number_float(number_float_t number, const string_t& /*text*/) override {
    return put(number);
  }
  bool string(string_t& text) override { return put(std::move(text)); }
  bool binary(binary_t& /*bytes*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return put(Json::object()); }
  bool start_array(std::size_t /*size*/) override { return put(Json::array()); }
  bool end_object() override { return end_array(); }
  bool end_array() override {
    if (keeps_) open_.pop_back();
    return true;
  }
  bool key(string_t& name) override {
    key_ = std::move(name);
    return true;
  }
  bool parse_error(std::size_t place, const std::string& /*token*/,
                   const Json::exception& /*cause*/) override {
    fault_byte = place;
    return false;
  }

 private:
  bool put(Json&& item) {
    if (!keeps_) return true;
    Json* slot = &value;
    if (!open_.empty()) {
      slot = open_.back()->is_array() ? &open_.back()->emplace_back() : &(*open_.back())[key_];
    }
    *slot = std::move(item);
    if (slot->is_structured()) open_.push_back(slot);
    return ++values_ < outlined_values;
  }

  bool keeps_;
  std::vector<Json*> open_;
  std::string key_;
  int values_ = 0;
};

std::string_view after_first_line(std::string_view text) {
  return trimmed_cell(text.substr(std::min(text.find_first_of("\r\n"), text.size())));
}

/// Python writes a bare NaN for a missing number. That strings change too does no harm here.
std::string strict_json(std::string_view text) {
  std::string strict(text);
  for (const char* word : {"NaN", "Infinity"}) boost::algorithm::replace_all(strict, word, "0");
  return strict;
}

Json leading_json(std::string_view text) {
  LeadingValue leading(true);
  Json::sax_parse(strict_json(text), &leading);
  return std::move(leading.value);
}

void add_row_keys(const Json& row, std::vector<std::string>& keys) {
  if (!row.is_object()) return;
  for (const auto& [key, value] : row.items()) {
    if (keys.size() < outlined_keys && !value.is_structured() &&
        !std::ranges::contains(keys, key)) {
      keys.push_back(key);
    }
  }
}

bool is_json_score(const Json& value) {
  return value.is_boolean() || value.is_number() || value.is_null() ||
         (value.is_string() && score_cell(value.get_ref<const std::string&>()));
}

bool holds_keyed_score(const Json& value) {
  std::vector<std::string> keys;
  add_row_keys(value, keys);
  const Columns columns(keys);
  return columns.has(Field::score) && is_json_score(value[keys[*columns.place[Field::score]]]);
}

/// All but one, since the head may end inside a member.
bool nearly_all(const Json& object, bool (*holds)(const Json&)) {
  const auto count = static_cast<std::size_t>(std::count_if(object.begin(), object.end(), holds));
  return object.is_object() && count > 0 && count + 1 >= object.size();
}

bool is_keyed_map(const Json& value) { return nearly_all(value, holds_keyed_score); }

bool is_bare_map(const Json& value) {
  std::vector<std::string> keys;
  add_row_keys(value, keys);
  const Columns columns(keys);
  return !keys.empty() && !columns.has(Field::score) && !columns.has(Field::task) &&
         !columns.names_system() && std::all_of(value.begin(), value.end(), is_json_score);
}

/// A system's scores by task have this form too, so a heading must say otherwise.
bool holds_columns(const Json& object) {
  bool is_headed = false;
  for (const auto& [heading, cells] : object.items()) {
    if (!cells.is_structured() || cells.empty() || cells.front().is_structured()) return false;
    const std::optional<ColumnName> name = column_name(heading);
    is_headed |= name && (name->field == Field::task || name->field == Field::score ||
                          !is_json_score(cells.front()));
  }
  return is_headed;
}

void outline_object(const Json& first, JsonOutline& outline) {
  if (first.contains("responses") && first["responses"].is_object()) {
    outline.shape = JsonShape::responses;
  } else if (Columns(outline.keys).kind() != TableKind::unknown) {
    outline.shape = JsonShape::rows;
  } else if (first.contains("tasks") && first.contains("sets")) {
    outline.shape = JsonShape::names;
  } else if (holds_columns(first)) {
    outline.shape = JsonShape::columns;
    for (const auto& [heading, cells] : first.items()) outline.keys.push_back(heading);
  } else if (is_keyed_map(first) || is_bare_map(first)) {
    outline.shape = JsonShape::by_task;
    outline.keyed_scores = is_keyed_map(first);
  } else if (nearly_all(first, is_keyed_map) || nearly_all(first, is_bare_map)) {
    outline.shape = JsonShape::by_system;
  } else {
    outline.shape = JsonShape::rows;
    for (const char* key : row_list_keys) {
      if (!first.contains(key) || !first[key].is_array()) continue;
      outline = {.shape = JsonShape::wrapped};
      for (const Json& row : first[key]) add_row_keys(row, outline.keys);
      break;
    }
  }
}

}  // namespace

long json_fault_line(std::string_view text) {
  LeadingValue reading(false);
  const std::string strict = strict_json(text);
  Json::sax_parse(strict, &reading);
  return 1 + std::ranges::count(std::string_view(strict).substr(0, reading.fault_byte - 1), '\n');
}

bool is_json_remark(std::string_view line) {
  return line.starts_with("```") || line.starts_with("//") || line.starts_with('#');
}

std::string_view json_start(std::string_view text) {
  text = trimmed_cell(text);
  while (is_json_remark(text)) text = after_first_line(text);
  if (text.ends_with("```")) text.remove_suffix(3);
  return text.starts_with('{') || text.starts_with('[') ? text : std::string_view();
}

JsonOutline outline_json(std::string_view head) {
  JsonOutline outline;
  std::string_view text = json_start(head);
  if (text.empty()) return outline;
  const Json first = leading_json(text);
  if (first.is_array()) {
    for (const Json& row : first) add_row_keys(row, outline.keys);
    outline.shape = !first.empty() && first[0].is_string() ? JsonShape::names : JsonShape::rows;
    if (!first.empty() && first[0].contains("responses")) outline.shape = JsonShape::responses;
    return outline;
  }

  // A row may leave out what it lacks, so the keys are those of several.
  add_row_keys(first, outline.keys);
  const std::size_t first_end = std::min(text.find_first_of("\r\n"), text.size());
  outline.one_a_line =
      first_end == text.size() || trimmed_cell(text.substr(0, first_end)).ends_with('}');
  for (int row = 1; outline.one_a_line && row < outlined_rows; ++row) {
    text = after_first_line(text);
    if (text.empty()) break;
    add_row_keys(leading_json(text.substr(0, text.find_first_of("\r\n"))), outline.keys);
  }
  outline_object(first, outline);
  return outline;
}

}  // namespace fewrun
