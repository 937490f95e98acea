#include "files/tables/json_outline.hpp"

#include <algorithm>
#include <functional>
#include <ranges>

#include "core/names.hpp"
#include "files/json_head.hpp"
#include "files/json_text.hpp"
#include "files/tables/cells.hpp"
#include "files/tables/columns.hpp"

namespace fewrun {
namespace {

constexpr int outlined_rows = 50;
constexpr int outlined_values = 2000;
constexpr std::size_t outlined_keys = 200;

bool is_json_score(JsonValue value) {
  return value.is_string() ? score_cell(value.string()).has_value() : !value.is_container();
}

/// A score, a list of them, or counts of trials.
bool is_json_result(JsonValue value) {
  if (value.is_array()) return std::ranges::all_of(value.items(), is_json_score);
  return value.has("successes") || is_json_score(value);
}

/// Whether some of an object's values pass the test and at most one fails. One may fail because the
/// file's head ends inside it.
bool nearly_all(JsonValue object, const std::function<bool(JsonValue)>& passes) {
  const auto fields = object.fields();
  const auto count = std::ranges::count_if(std::views::values(fields), passes);
  return count > 0 && count + 1 >= std::ssize(fields);
}

class Outliner {
 public:
  explicit Outliner(const ColumnChoices& choices) : choices_(choices) {}

  void add_row_keys(JsonValue row, std::vector<std::string>& keys) const {
    const auto add = [&](std::string_view key, JsonValue value) {
      if (keys.size() < outlined_keys && !value.is_container() && !std::ranges::contains(keys, key))
        keys.emplace_back(key);
    };
    for (const auto& [key, value] : row.fields()) add(key, value);
    for (const std::string& key : choices_.headings()) {
      if (const JsonValue nested = row_value(row, key)) add(key, nested);
    }
  }

  void outline_object(JsonValue first, JsonOutline& outline) const {
    const auto is_score_map = [&](JsonValue map) { return is_keyed_map(map) || is_bare_map(map); };
    const auto list = std::ranges::find_if(
        row_list_keys, [&](const char* key) { return first[key].front().is_object(); });
    if (first["responses"].is_object()) {
      outline.shape = JsonShape::responses;
    } else if (Columns(outline.keys, choices_).kind() != TableKind::unknown) {
      outline.shape = JsonShape::rows;
    } else if (first.has("tasks") && first.has("sets")) {
      outline.shape = JsonShape::names;
    } else if (first["columns"].front().is_string() && !first["data"].front().is_object()) {
      outline.shape = JsonShape::split;
    } else if (list != row_list_keys.end()) {
      outline = {.shape = JsonShape::wrapped};
      for (const JsonValue row : first[*list].items()) add_row_keys(row, outline.keys);
    } else if (holds_columns(first)) {
      outline.shape = JsonShape::columns;
      for (const auto& [heading, cells] : first.fields()) outline.keys.emplace_back(heading);
    } else if (holds_numbered_rows(first)) {
      outline.shape = JsonShape::indexed;
      for (const auto& [number, row] : first.fields()) add_row_keys(row, outline.keys);
    } else if (is_score_map(first)) {
      outline.shape = JsonShape::by_task;
      outline.keyed_scores = is_keyed_map(first);
    } else {
      outline.shape = nearly_all(first, is_score_map) ? JsonShape::by_system : JsonShape::rows;
    }
  }

 private:
  [[nodiscard]] Columns columns_of(JsonValue row) const {
    std::vector<std::string> keys;
    add_row_keys(row, keys);
    return {keys, choices_};
  }

  /// {task: {"resolved": true}}, or a list of such objects for each task.
  [[nodiscard]] bool is_keyed_map(JsonValue map) const {
    return nearly_all(map, [&](JsonValue result) {
      if (result.is_array()) result = result.front();
      const Columns columns = columns_of(result);
      return columns.has(Field::score) &&
             is_json_score(row_value(result, columns.heading(Field::score)));
    });
  }

  /// {task: result}, with no key that would make it a row.
  [[nodiscard]] bool is_bare_map(JsonValue map) const {
    const Columns columns = columns_of(map);
    const auto results = map.fields();
    return !results.empty() && !columns.has(Field::score) && !columns.has(Field::task) &&
           !columns.names_system() &&
           std::ranges::all_of(std::views::values(results), is_json_result);
  }

  [[nodiscard]] bool holds_numbered_rows(JsonValue object) const {
    return std::ranges::all_of(std::views::keys(object.fields()), is_all_digits) &&
           nearly_all(object, [&](JsonValue row) { return columns_of(row).has(Field::task); });
  }

  /// Whether the object is a table stored by column. {system: {task: score}} has the same form, so
  /// one key must be a task or score heading, or another known heading whose first cell is no
  /// score.
  [[nodiscard]] bool holds_columns(JsonValue object) const {
    bool has_known_heading = false;
    for (const auto& [heading, column] : object.fields()) {
      std::vector<JsonValue> cells = column.items();
      cells.append_range(std::views::values(column.fields()));
      if (cells.empty() || cells.front().is_container()) return false;
      const std::optional<ColumnName> name = choices_.name_of(heading);
      has_known_heading |= name && (name->field == Field::task || name->field == Field::score ||
                                    !is_json_score(cells.front()));
    }
    return has_known_heading;
  }

  const ColumnChoices& choices_;
};

}  // namespace

JsonValue row_value(JsonValue row, std::string_view key) {
  const std::size_t dot = key.find('.');
  if (row.has(key) || dot == std::string_view::npos) return row[key];
  return row_value(row[key.substr(0, dot)], key.substr(dot + 1));
}

JsonOutline outline_json(std::string_view head, const ColumnChoices& choices) {
  const Outliner outliner(choices);
  JsonOutline outline;
  const JsonHead leading(head, outlined_values);
  const JsonValue first = leading.first();
  if (!first) return outline;
  if (first.is_array()) {
    for (const JsonValue row : first.items()) outliner.add_row_keys(row, outline.keys);
    outline.shape = first.front().is_string() ? JsonShape::names : JsonShape::rows;
    if (first.front().has("responses")) outline.shape = JsonShape::responses;
    return outline;
  }

  // A row may omit its missing fields, so the keys are collected from several rows.
  outliner.add_row_keys(first, outline.keys);
  std::string_view rest = without_comments_or_fences(head);
  const auto take_line = [&] {
    const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
    rest = trimmed_cell(rest.substr(line.size()));
    return trimmed_cell(line);
  };
  outline.one_per_line = take_line().ends_with('}') || rest.empty();
  for (int row = 1; outline.one_per_line && row < outlined_rows && !rest.empty(); ++row) {
    outliner.add_row_keys(JsonHead(take_line(), outlined_values).first(), outline.keys);
  }
  outliner.outline_object(first, outline);
  return outline;
}

}  // namespace fewrun
