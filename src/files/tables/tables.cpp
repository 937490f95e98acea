#include "files/tables/tables.hpp"

#include <algorithm>
#include <array>

#include "core/names.hpp"
#include "fewrun/error.hpp"
#include "files/json_text.hpp"
#include "files/tables/cells.hpp"
#include "files/tables/delimited.hpp"
#include "files/tables/json_tables.hpp"

namespace fewrun {
namespace {

bool has_table_suffix(const InputFile& file, std::initializer_list<std::string_view> suffixes) {
  return std::ranges::contains(suffixes, folded_name(file.path().extension().native()));
}

/// Whether a file found among others is unmistakably a table. A table of systems or tasks must be
/// named systems.* or tasks.*. A table of runs needs a system column, or else task and score
/// headings more specific than "id", "item" and "status".
bool is_surely_table(const InputFile& file, TableKind kind, std::span<const std::string> headings) {
  const std::string stem = folded_name(file.path().stem().native());
  if (kind == TableKind::systems) return stem == "systems";
  const Columns columns(headings);
  if (kind == TableKind::tasks)
    return stem == "tasks" && (columns.has(Field::text) || columns.has(Field::category));
  const auto heading = [&](Field field) { return folded_name(headings[*columns.index[field]]); };
  if (kind != TableKind::runs) return false;
  return columns.has(Field::system) ||
         (heading(Field::task) != "id" && heading(Field::task) != "item" &&
          heading(Field::score) != "status");
}

bool recognises_delimited(const InputFile& file) {
  if (!has_table_suffix(file, {"csv", "tsv"})) return false;
  const Layout layout = find_layout(file, TableKind::unknown);
  if (layout.shape == Shape::one_per_row)
    return is_surely_table(file, layout.kind, layout.headings);
  return layout.shape == Shape::wide && Columns(layout.headings).has(Field::system);
}

TableKind json_kind(const JsonOutline& outline) {
  if (outline.shape == JsonShape::names) return TableKind::tasks;
  const bool in_rows = outline.shape == JsonShape::rows || outline.shape == JsonShape::wrapped;
  return in_rows ? Columns(outline.keys).kind() : TableKind::runs;
}

bool recognises_json_table(const InputFile& file) {
  if (!has_table_suffix(file, {"json", "jsonl", "jsonlines", "ndjson"})) return false;
  const JsonOutline outline = outline_json(file.head());
  switch (outline.shape) {
    case JsonShape::rows:
    case JsonShape::wrapped:
      return is_surely_table(file, json_kind(outline), outline.keys);
    case JsonShape::responses:
      return file.head().contains("\"subject_id\"");
    case JsonShape::by_task:
      return outline.keyed_scores ? file.head().contains("\"resolved\"")
                                  : file.path().filename() == "eval_results.json";
    default:
      return false;
  }
}

/// A bare list of task ids has no header, so it is recognised by the file's name and by the absence
/// of separators and markup.
bool looks_like_task_list(const InputFile& file) {
  const std::string_view text = trimmed_cell(file.head());
  return !has_table_suffix(file, {"csv", "tsv", "json", "jsonl"}) &&
         text.find_first_of("\r\n") != std::string_view::npos &&
         text.find_first_of(",;\t|\"<{") == std::string_view::npos &&
         (!text.contains(' ') || folded_name(file.path().stem().native()).contains("task"));
}

long read_any_json(InputFile& file, TableKind wanted, Records& records) {
  const JsonOutline outline = outline_json(file.head());
  TableKind kind = json_kind(outline);
  if (wanted == TableKind::tasks && Columns(outline.keys).has(Field::task)) kind = wanted;
  if (kind != TableKind::unknown && (wanted == TableKind::unknown || kind == wanted)) {
    return read_json_table(file, outline, kind, records);
  }
  // Keys may be missing because the file is cut off in its first row. Parsing it first reports that
  // syntax error, rather than an unknown format.
  read_json_table(file, {.shape = JsonShape::rows, .one_per_line = outline.one_per_line},
                  TableKind::unknown, records);
  if (outline.keys.empty()) fail("{}: is JSON of no known format, and holds no rows", file.name());
  fail("{}: is JSON of no known format: {}", file.name(), missing_columns(outline.keys, wanted));
}

long read_any_table(InputFile& file, TableKind wanted, Records& records) {
  if (starts_like_json(file.head())) return read_any_json(file, wanted, records);
  const Layout layout = find_layout(file, wanted);
  const bool is_list = wanted == TableKind::tasks
                           ? layout.headings.size() < 2 || layout.headings[0].starts_with('#')
                           : wanted == TableKind::unknown && looks_like_task_list(file);
  // In a bare list, an id such as "task" or "item" below line 1 must not be taken for a header.
  const bool has_header = layout.kind != TableKind::unknown &&
                          (!is_list || layout.headings.size() > 1 || layout.header_line == 1);
  if (!has_header && is_list) return read_task_list(file, records);
  if (!has_header) {
    fail("{}, line {}: is no known format, or lacks its header: {}", file.name(),
         std::max(layout.header_line, 1L), missing_columns(layout.headings, wanted));
  }
  if (layout.shape == Shape::tall) {
    records.warn(
        fmt::format("{}: has no score column, so each column is read as a system", file.name()));
  }
  return read_delimited(file, layout, records);
}

void read_found_table(InputFile& file, Records& records) {
  const bool named = records.origin()->path == records.origin()->root;
  if (named) return read_named_table(file, records);
  read_any_table(file, TableKind::unknown, records);
}

}  // namespace

std::span<const Reader> table_readers() {
  static constexpr std::array readers{
      Reader{recognises_delimited, read_found_table},
      Reader{recognises_json_table, read_found_table},
  };
  return readers;
}

void read_named_table(InputFile& file, Records& records) {
  if (read_any_table(file, TableKind::unknown, records) == 0) {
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
