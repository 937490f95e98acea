#include "files/tables/tables.hpp"

#include <algorithm>

#include "core/names.hpp"
#include "fewrun/error.hpp"
#include "files/file_in_memory.hpp"
#include "files/json_text.hpp"
#include "files/tables/cells.hpp"
#include "files/tables/delimited.hpp"
#include "files/tables/json_tables.hpp"

namespace fewrun {
namespace {

std::string stem_of(const InputFile& file) { return folded_name(file.path().stem().native()); }

bool has_table_suffix(const InputFile& file, std::initializer_list<std::string_view> suffixes) {
  return std::ranges::contains(suffixes, folded_name(file.path().extension().native()));
}

bool has_delimited_suffix(const InputFile& file) { return has_table_suffix(file, {"csv", "tsv"}); }

bool has_json_suffix(const InputFile& file) {
  return has_table_suffix(file, {"json", "jsonl", "jsonlines", "ndjson"});
}

/// A table of systems or tasks must be named systems.* or tasks.*. A table of runs needs a system
/// column, or else task and score headings more specific than "id", "item" and "status".
bool has_sure_headings(const InputFile& file, const Columns& columns) {
  const std::string stem = stem_of(file);
  const TableKind kind = columns.kind();
  if (kind == TableKind::systems) return stem == "systems";
  if (kind == TableKind::tasks)
    return stem == "tasks" && (columns.has(Field::text) || columns.has(Field::category));
  const auto is_vague = [&](Field field) {
    const std::string word = folded_name(columns.heading(field));
    return !columns.is_chosen(field) && (word == "id" || word == "item" || word == "status");
  };
  return kind == TableKind::runs &&
         (columns.has(Field::system) || !(is_vague(Field::task) || is_vague(Field::score)));
}

TableKind json_kind(const JsonOutline& outline, const ColumnChoices& choices) {
  if (outline.shape == JsonShape::names) return TableKind::tasks;
  const bool in_rows = outline.has_headings() && outline.shape != JsonShape::columns;
  return in_rows ? Columns(outline.keys, choices).kind() : TableKind::runs;
}

bool is_surely_json_table(const InputFile& file, const ColumnChoices& choices) {
  const JsonOutline outline = outline_json(file.head(), choices);
  if (outline.has_headings()) return has_sure_headings(file, Columns(outline.keys, choices));
  if (outline.shape == JsonShape::responses) return file.head().contains("\"subject_id\"");
  if (outline.shape != JsonShape::by_task) return false;
  return outline.keyed_scores ? file.head().contains("\"resolved\"")
                              : file.path().filename() == "eval_results.json";
}

/// A bare list of task ids has no header, so it is recognised by the file's name and by the absence
/// of separators and markup.
bool looks_like_task_list(const InputFile& file) {
  const std::string_view text = trimmed_cell(file.head());
  return !has_table_suffix(file, {"csv", "tsv", "json", "jsonl"}) &&
         text.find_first_of("\r\n") != std::string_view::npos &&
         text.find_first_of(",;\t|\"<{") == std::string_view::npos &&
         (!text.contains(' ') || stem_of(file).contains("task"));
}

/// Warns if a table is read as a list of tasks while a column that may be its score goes unread.
void warn_of_task_list(const InputFile& file, const Columns& columns, Records& records) {
  if (stem_of(file) == "tasks" || columns.has(Field::text) ||
      !std::ranges::contains(columns.names, false, &std::optional<ColumnName>::has_value))
    return;
  records.warn(fmt::format("{}: is read as a list of tasks, since {}", file.name(),
                           Error(columns.shortfall(TableKind::runs)).what()));
}

long read_any_table(InputFile& file, TableKind wanted, Records& records);

long read_any_json(InputFile& file, TableKind wanted, Records& records) {
  const ColumnChoices& choices = records.request.columns;
  const JsonOutline outline = outline_json(file.head(), choices);
  if (outline.shape == JsonShape::split) {
    const InMemory table = split_json_table(file, choices);
    FileInMemory converted(file.name(), table);
    return read_any_table(converted, wanted, records);
  }
  const Columns columns(outline.keys, choices);
  TableKind kind = json_kind(outline, choices);
  if (wanted == TableKind::tasks && columns.has(Field::task)) kind = wanted;
  if (kind != TableKind::unknown && (wanted == TableKind::unknown || kind == wanted)) {
    if (wanted != kind && kind == TableKind::tasks) warn_of_task_list(file, columns, records);
    return read_json_table(file, outline, kind, records);
  }
  // Keys may be missing because the file is cut off in its first row. Parsing it first reports that
  // syntax error, rather than an unknown format.
  read_json_table(file, {.shape = JsonShape::rows, .one_per_line = outline.one_per_line},
                  TableKind::unknown, records);
  if (outline.keys.empty()) fail("{}: is JSON of no known format, and holds no rows", file.name());
  fail("{}: is JSON of no known format: {}", file.name(), columns.shortfall(wanted));
}

long read_any_table(InputFile& file, TableKind wanted, Records& records) {
  if (starts_like_json(file.head())) return read_any_json(file, wanted, records);
  const Layout layout = find_layout(file, wanted, records.request.columns);
  const bool is_list = wanted == TableKind::tasks
                           ? layout.headings.size() < 2 || layout.headings[0].starts_with('#')
                           : wanted == TableKind::unknown && looks_like_task_list(file);
  // In a bare list, an id such as "task" or "item" below line 1 must not be taken for a header.
  const bool has_header = layout.kind != TableKind::unknown &&
                          (!is_list || layout.headings.size() > 1 || layout.header_line == 1);
  if (!has_header && is_list) return read_task_list(file, records);
  if (!has_header) {
    fail("{}, line {}: is no known format, or lacks its header: {}", file.name(),
         std::max(layout.header_line, 1L), layout.columns.shortfall(wanted));
  }
  if (wanted != layout.kind && layout.kind == TableKind::tasks)
    warn_of_task_list(file, layout.columns, records);
  return read_delimited(file, layout, records);
}

/// A file named tasks.* with categories, or systems.* with mostly descriptions, holds what its name
/// says, even if another column looks like scores.
TableKind kind_by_name(const InputFile& file, const ColumnChoices& choices) {
  const TableKind kind = stem_of(file) == "tasks"     ? TableKind::tasks
                         : stem_of(file) == "systems" ? TableKind::systems
                                                      : TableKind::unknown;
  if (kind == TableKind::unknown || starts_like_json(file.head())) return TableKind::unknown;
  const Columns columns(find_layout(file, kind, choices).headings, choices);
  const auto known = std::ranges::count(columns.names, true, &std::optional<ColumnName>::has_value);
  const bool describes = kind == TableKind::tasks ? columns.has(Field::category)
                                                  : 2 * known > std::ssize(columns.names);
  return columns.kind() == kind && describes ? kind : TableKind::unknown;
}

}  // namespace

bool is_surely_table(const InputFile& file, const ColumnChoices& choices) {
  if (has_json_suffix(file)) return is_surely_json_table(file, choices);
  if (!has_delimited_suffix(file)) return false;
  const Layout layout = find_layout(file, kind_by_name(file, choices), choices);
  if (layout.shape == Shape::one_per_row)
    return !layout.score_is_inferred && has_sure_headings(file, layout.columns);
  return layout.shape == Shape::wide && Columns(layout.headings, choices).has(Field::system);
}

std::optional<std::string> why_table_is_unread(const InputFile& file,
                                               const ColumnChoices& choices) {
  constexpr std::string_view unclear = "it may hold results; name the file itself to use it";
  if (has_json_suffix(file)) {
    const JsonOutline outline = outline_json(file.head(), choices);
    if (outline.shape == JsonShape::none || json_kind(outline, choices) != TableKind::runs)
      return std::nullopt;
    return std::string(unclear);
  }
  const bool is_delimited = has_delimited_suffix(file);
  // Logs are many and long, so under any other suffix only the first line may be a header.
  const std::string first_line =
      folded_name(file.head().substr(0, std::min(file.head().find('\n'), 1000UZ)));
  const bool may_have_header = first_line.contains("task") || first_line.contains("instance");
  if (!is_delimited && !may_have_header && !has_table_suffix(file, {"txt", "md"}))
    return std::nullopt;
  const Layout layout = find_layout(file, TableKind::unknown, choices);
  if (layout.score_is_text) return std::nullopt;
  // Prose can pass for a matrix, but hardly for a table with a task column.
  if (layout.kind == TableKind::runs && (is_delimited || layout.columns.has(Field::task)))
    return std::string(unclear);
  if (!is_delimited || !(layout.columns.has(Field::task) || layout.columns.has(Field::score)))
    return std::nullopt;
  return Error(layout.columns.shortfall(TableKind::runs)).what();
}

void read_table(InputFile& file, bool named, Records& records) {
  const TableKind wanted = kind_by_name(file, records.request.columns);
  if (read_any_table(file, wanted, records) == 0 && named) {
    fail("{}: has a header but no rows", file.name());
  }
}

void read_systems_file(InputFile& file, Records& records) {
  if (read_any_table(file, TableKind::systems, records) == 0) {
    fail("{}: lists no systems", file.name());
  }
}

void read_tasks_file(InputFile& file, Records& records) {
  if (read_any_table(file, TableKind::tasks, records) == 0) fail("{}: lists no tasks", file.name());
}

}  // namespace fewrun
