#include "files/tables/json_tables.hpp"

#include <cmath>
#include <map>

#include "fewrun/error.hpp"
#include "files/json_text.hpp"
#include "files/json_value.hpp"
#include "files/tables/cells.hpp"
#include "files/tables/rows.hpp"

namespace fewrun {
namespace {

/// The limit on "trials" in {"successes": 4, "trials": 5}. Each trial becomes a run, so a mistyped
/// count could fill the memory.
constexpr int max_counted_trials = 10'000;

RowOptions json_row_options(const JsonOutline& outline, TableKind kind) {
  const bool in_rows = outline.has_headings();
  const Columns columns(outline.keys);
  return {.kind = kind,
          .names_system = in_rows ? columns.names_system() : outline.shape == JsonShape::responses,
          .percent = in_rows && columns.percent,
          .cents = in_rows && columns.cents,
          .score_warning = in_rows ? columns.score_warning : "",
          .sparse = outline.shape == JsonShape::responses,
          .row_noun = outline.one_per_line && outline.shape != JsonShape::columns ? "line" : "row"};
}

/// Sends JSON values to a RowReader as text, so that they mean what they would in a CSV file.
class JsonRows {
 public:
  JsonRows(InputFile& file, const JsonOutline& outline, TableKind kind, Records& records)
      : file_(file),
        shape_(outline.shape),
        options_(json_row_options(outline, kind)),
        reader_(file, records, options_) {}

  /// `line` is 0 for a whole file.
  void add_text(std::string_view text, long line) {
    JsonValue value = document_.try_parse(text);
    if (!value) {
      const long place = line > 0 ? line : json_error_line(text);
      value = document_.parse(text, fmt::format("{}, line {}", file_.name(), place));
    }
    for (const char* key : row_list_keys) {
      if (shape_ == JsonShape::wrapped && value[key].is_array()) value = value[key];
    }
    if (shape_ == JsonShape::names && value["tasks"].is_array()) value = value["tasks"];
    if (shape_ == JsonShape::columns) return add_columns(value);
    if (!value.is_array()) return add_value(value, std::max(line, 1L));
    for (long number = 0; const JsonValue item : value.items()) {
      add_value(item, line > 0 ? line : ++number);
    }
  }

  long finish() { return reader_.finish(); }

 private:
  void add_value(JsonValue value, long line) {
    line_ = line;
    Row row;
    if (shape_ == JsonShape::names) {
      set(row, Field::task, value);
    } else if (shape_ == JsonShape::by_task) {
      return add_tasks(row, value);
    } else if (shape_ == JsonShape::by_system) {
      for (const auto& [system, tasks] : fields_of(value)) {
        row[Field::system] = trimmed_cell(system);
        add_tasks(row, tasks);
      }
      return;
    } else {
      set_fields(row, value, false);
    }
    if (shape_ != JsonShape::responses) return reader_.add(row, line_);
    if (!value["responses"].is_object()) refuse("there is no object of responses");
    add_tasks(row, value["responses"]);
  }

  /// Reads a table stored by column. If it has no task column, the row labels are the task ids.
  void add_columns(JsonValue table) {
    const auto members = fields_of(table);
    std::vector<std::string> headings;
    headings.reserve(members.size());
    for (const auto& [heading, cells] : members) headings.emplace_back(heading);
    const Columns columns(headings);
    const bool labels_tasks = members.front().second.is_object();
    if (!columns.has(Field::score) || !(labels_tasks || columns.has(Field::task))) {
      fail("{}: {}", file_.name(), missing_columns(headings, TableKind::runs));
    }
    std::map<std::string, ByField<JsonValue>> rows;
    for (std::size_t field = 0; field < columns.index.values.size(); ++field) {
      if (!columns.index.values[field]) continue;
      const JsonValue cells = members[*columns.index.values[field]].second;
      for (const auto& [label, cell] : cells.fields())
        rows[std::string(label)].values[field] = cell;
      for (long at = 0; const JsonValue cell : cells.items())
        rows[fmt::format("{:012}", at++)].values[field] = cell;
    }
    for (const auto& [label, cells] : rows) {
      Row row;
      for (std::size_t field = 0; field < cells.values.size(); ++field) {
        set(row, static_cast<Field>(field), cells.values[field]);
      }
      if (!columns.has(Field::task)) row[Field::task] = trimmed_cell(label);
      reader_.add(row, ++line_);
    }
  }

  void add_tasks(Row row, JsonValue tasks) {
    for (const auto& [task, result] : fields_of(tasks)) {
      row[Field::task] = trimmed_cell(task);
      if (!result.is_array()) add_result(row, result);
      for (const JsonValue trial : result.items()) add_result(row, trial);
    }
  }

  void add_result(Row row, JsonValue result) {
    if (result.has("successes")) return add_counts(row, result);
    result.is_object() ? set_fields(row, result, true) : set(row, Field::score, result);
    reader_.add(row, line_);
  }

  /// Expands counts such as {"successes": 4, "trials": 5} into one run for each trial.
  void add_counts(Row& row, JsonValue counts) {
    const double successes = counts["successes"].number().value_or(-1);
    const double trials = counts["trials"].number().value_or(-1);
    if (successes < 0 || successes > trials || trials > max_counted_trials ||
        std::fmod(successes, 1) + std::fmod(trials, 1) != 0) {
      refuse(fmt::format("{} needs whole numbers with 0 <= successes <= trials <= {}",
                         shown_cell(row[Field::task]), max_counted_trials));
    }
    for (int trial = 0; trial < trials; ++trial) {
      row[Field::score] = trial < successes ? "true" : "false";
      reader_.add(row, line_);
    }
  }

  /// Copies an object's recognised fields into `row`. With `outcome_only`, its task and system
  /// fields are ignored, because the enclosing keys already give them.
  void set_fields(Row& row, JsonValue object, bool outcome_only) {
    ByField<std::optional<int>> rank;
    for (const auto& [key, value] : fields_of(object)) {
      const std::optional<ColumnName> name = field_of(key);
      if (!name || (rank[name->field] && rank[name->field] <= name->rank)) continue;
      if (outcome_only && (name->field == Field::task || name->field == Field::system)) continue;
      if (name->field != Field::score && value.is_container()) continue;
      rank[name->field] = name->rank;
      set(row, name->field, value);
    }
  }

  void set(Row& row, Field field, JsonValue value) {
    if (value.is_string()) {
      row[field] = trimmed_cell(value.string());
      return;
    }
    row[field] = cell_texts_[field] = value.text();
  }

  std::optional<ColumnName> field_of(std::string_view key) {
    const auto known = column_name_cache_.find(key);
    if (known != column_name_cache_.end()) return known->second;
    return column_name_cache_.emplace(key, column_name(key)).first->second;
  }

  [[nodiscard]] std::vector<std::pair<std::string_view, JsonValue>> fields_of(
      JsonValue value) const {
    if (!value.is_object()) refuse(shown_cell(value.text()) + " is not an object");
    return value.fields();
  }

  [[noreturn]] void refuse(const std::string& cause) const {
    fail("{}, {} {}: {}", file_.name(), options_.row_noun, line_, cause);
  }

  InputFile& file_;
  JsonShape shape_;
  RowOptions options_;
  RowReader reader_;
  JsonDocument document_;
  ByField<std::string> cell_texts_;
  std::map<std::string, std::optional<ColumnName>, std::less<>> column_name_cache_;
  long line_ = 0;
};

}  // namespace

long read_json_table(InputFile& file, const JsonOutline& outline, TableKind kind,
                     Records& records) {
  JsonRows rows(file, outline, kind, records);
  if (outline.one_per_line) {
    file.for_each_line([&](std::string_view line, long number) {
      line = trimmed_cell(line);
      if (line.ends_with(',')) line.remove_suffix(1);
      if (!line.empty() && !is_comment_or_fence(line)) rows.add_text(line, number);
    });
  } else {
    rows.add_text(without_comments_or_fences(file.read_all()), 0);
  }
  return rows.finish();
}

}  // namespace fewrun
