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
  return columns.has(Field::score) && is_json_score(value[keys[*columns.index[Field::score]]]);
}

/// Whether some of an object's values pass the test and at most one fails. One may fail because the
/// file's head ends inside it.
bool nearly_all(JsonValue object, bool (*passes)(JsonValue)) {
  const auto fields = object.fields();
  const auto count = std::ranges::count_if(std::views::values(fields), passes);
  return count > 0 && count + 1 >= std::ssize(fields);
}

bool is_keyed_score_map(JsonValue value) { return nearly_all(value, holds_keyed_score); }

bool is_bare_score_map(JsonValue value) {
  std::vector<std::string> keys;
  add_row_keys(value, keys);
  const Columns columns(keys);
  return !keys.empty() && !columns.has(Field::score) && !columns.has(Field::task) &&
         !columns.names_system() &&
         std::ranges::all_of(std::views::values(value.fields()), is_json_score);
}

/// Whether the object is a table stored by column. {system: {task: score}} has the same form, so
/// one key must be a task or score heading, or another known heading whose first cell is no score.
bool holds_columns(JsonValue object) {
  bool has_known_heading = false;
  for (const auto& [heading, column] : object.fields()) {
    std::vector<JsonValue> cells = column.items();
    cells.append_range(std::views::values(column.fields()));
    if (cells.empty() || cells.front().is_container()) return false;
    const std::optional<ColumnName> name = column_name(heading);
    has_known_heading |= name && (name->field == Field::task || name->field == Field::score ||
                                  !is_json_score(cells.front()));
  }
  return has_known_heading;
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
  } else if (is_keyed_score_map(first) || is_bare_score_map(first)) {
    outline.shape = JsonShape::by_task;
    outline.keyed_scores = is_keyed_score_map(first);
  } else if (nearly_all(first, is_keyed_score_map) || nearly_all(first, is_bare_score_map)) {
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

  // A row may omit its missing fields, so the keys are collected from several rows.
  add_row_keys(first, outline.keys);
  std::string_view rest = without_comments_or_fences(head);
  const auto take_line = [&] {
    const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
    rest = trimmed_cell(rest.substr(line.size()));
    return trimmed_cell(line);
  };
  outline.one_per_line = take_line().ends_with('}') || rest.empty();
  for (int row = 1; outline.one_per_line && row < outlined_rows && !rest.empty(); ++row) {
    add_row_keys(JsonHead(take_line(), outlined_values).first(), outline.keys);
  }
  outline_object(first, outline);
  return outline;
}

}  // namespace fewrun
