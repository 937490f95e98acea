#include "files/tables/json_outline.hpp"

#include <algorithm>
#include <ranges>

#include "files/json_head.hpp"
#include "files/json_text.hpp"
#include "files/tables/cells.hpp"
#include "files/tables/columns.hpp"

namespace fewrun {
namespace {

constexpr int outlined_rows = 50;
constexpr int outlined_values = 2000;
constexpr std::size_t outlined_keys = 200;

void add_row_keys(JsonValue row, std::vector<std::string>& keys) {
  for (const auto& [key, value] : row.fields()) {
    if (keys.size() < outlined_keys && !value.is_container() && !std::ranges::contains(keys, key)) {
      keys.emplace_back(key);
    }
  }
}

bool is_json_score(JsonValue value) {
  return value.is_string() ? score_cell(value.string()).has_value() : !value.is_container();
}

bool holds_keyed_score(JsonValue value) {
  std::vector<std::string> keys;
  add_row_keys(value, keys);
  const Columns columns(keys);
  return columns.has(Field::score) && is_json_score(value[keys[*columns.place[Field::score]]]);
}

/// Whether all of an object's values but one pass the test; the head may end inside that one.
bool nearly_all(JsonValue object, bool (*holds)(JsonValue)) {
  const auto fields = object.fields();
  const auto count = std::ranges::count_if(std::views::values(fields), holds);
  return count > 0 && count + 1 >= std::ssize(fields);
}

bool is_keyed_map(JsonValue value) { return nearly_all(value, holds_keyed_score); }

bool is_bare_map(JsonValue value) {
  std::vector<std::string> keys;
  add_row_keys(value, keys);
  const Columns columns(keys);
  return !keys.empty() && !columns.has(Field::score) && !columns.has(Field::task) &&
         !columns.names_system() &&
         std::ranges::all_of(std::views::values(value.fields()), is_json_score);
}

/// {system: {task: score}} has the same form, so at least one key must be a telling heading.
bool holds_columns(JsonValue object) {
  bool is_headed = false;
  for (const auto& [heading, column] : object.fields()) {
    std::vector<JsonValue> cells = column.items();
    cells.append_range(std::views::values(column.fields()));
    if (cells.empty() || cells.front().is_container()) return false;
    const std::optional<ColumnName> name = column_name(heading);
    is_headed |= name && (name->field == Field::task || name->field == Field::score ||
                          !is_json_score(cells.front()));
  }
  return is_headed;
}

void outline_object(JsonValue first, JsonOutline& outline) {
  if (first["responses"].is_object()) {
    outline.shape = JsonShape::responses;
  } else if (Columns(outline.keys).kind() != TableKind::unknown) {
    outline.shape = JsonShape::rows;
  } else if (first.has("tasks") && first.has("sets")) {
    outline.shape = JsonShape::names;
  } else if (holds_columns(first)) {
    outline.shape = JsonShape::columns;
    for (const auto& [heading, cells] : first.fields()) outline.keys.emplace_back(heading);
  } else if (is_keyed_map(first) || is_bare_map(first)) {
    outline.shape = JsonShape::by_task;
    outline.keyed_scores = is_keyed_map(first);
  } else if (nearly_all(first, is_keyed_map) || nearly_all(first, is_bare_map)) {
    outline.shape = JsonShape::by_system;
  } else {
    outline.shape = JsonShape::rows;
    for (const char* key : row_list_keys) {
      if (!first[key].is_array()) continue;
      outline = {.shape = JsonShape::wrapped};
      for (const JsonValue row : first[key].items()) add_row_keys(row, outline.keys);
      break;
    }
  }
}

}  // namespace

JsonOutline outline_json(std::string_view head) {
  JsonOutline outline;
  const JsonHead leading(head, outlined_values);
  const JsonValue first = leading.first();
  if (!first) return outline;
  if (first.is_array()) {
    for (const JsonValue row : first.items()) add_row_keys(row, outline.keys);
    outline.shape = first.front().is_string() ? JsonShape::names : JsonShape::rows;
    if (first.front().has("responses")) outline.shape = JsonShape::responses;
    return outline;
  }

  // A row may leave out what it lacks, so the keys are those of several.
  add_row_keys(first, outline.keys);
  std::string_view rest = without_json_remarks(head);
  const auto take_line = [&] {
    const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
    rest = trimmed_cell(rest.substr(line.size()));
    return trimmed_cell(line);
  };
  outline.one_a_line = take_line().ends_with('}') || rest.empty();
  for (int row = 1; outline.one_a_line && row < outlined_rows && !rest.empty(); ++row) {
    add_row_keys(JsonHead(take_line(), outlined_values).first(), outline.keys);
  }
  outline_object(first, outline);
  return outline;
}

}  // namespace fewrun
