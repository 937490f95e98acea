#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "files/reader.hpp"
#include "files/tables/columns.hpp"

namespace fewrun {

enum class Shape {
  one_per_row,  ///< A run, a system or a task on each row.
  wide,         ///< A system on each row and a task in each column.
  tall,         ///< A task on each row and a system in each column.
};

/// How a file of separated text is laid out.
struct Layout {
  char separator = ',';
  long header_line = 0;  ///< Titles and notes may stand above it.
  std::vector<std::string> headings;
  Columns columns;
  TableKind kind = TableKind::unknown;
  Shape shape = Shape::one_per_row;
  /// Whether the score column was found by its cells, and not by its heading.
  bool score_is_inferred = false;
  /// Whether the column with a score's heading holds something else, as a "status" often does.
  bool score_is_text = false;
  /// In a wide or tall table, the columns of scores.
  std::vector<std::size_t> score_columns;
};

/// Finds the separator and the header in the first lines of a file. `wanted` may be unknown. Where
/// no table is found the kind is unknown, and the headings are those of the likeliest line.
Layout find_layout(const InputFile& file, TableKind wanted, const ColumnChoices& choices);

struct HeaderPlace {
  char separator = ',';
  long line = 0;
};

/// Finds the first line whose cells pass `is_header`, for tables whose columns are not Fields.
std::optional<HeaderPlace> find_header(const InputFile& file,
                                       bool (*is_header)(std::span<const std::string_view> cells));

}  // namespace fewrun
