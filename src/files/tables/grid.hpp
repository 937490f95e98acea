#pragma once

#include <functional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "files/tables/csv.hpp"

// Whatever its format, a file becomes grids of text. Only then is any meaning sought in it.

namespace fewrun {

struct GridRow {
  long line = 0;
  std::vector<std::string> cells;

  /// Empty beyond the row's end.
  [[nodiscard]] std::string_view operator[](std::size_t column) const {
    return column < cells.size() ? std::string_view(cells[column]) : "";
  }
};

/// It has neither a label nor a score.
bool may_be_units(const GridRow& row);

struct Grid {
  std::string name;  ///< What `--column rows=` calls it.
  GridRow header;
  std::vector<GridRow> rows;  ///< Of a long table, only the first.
  bool is_whole = true;
  /// Labels and values that stand outside its rows, and may state a total.
  std::vector<std::pair<std::string, std::string>> statements;
  /// What parts the cells of a text file. With a semicolon, a decimal comma is likely; with a tab,
  /// it is possible. It is 0 for JSON.
  char separator = ',';
  std::string_view row_noun = "line";
  std::vector<std::size_t> keys;       ///< Columns made of JSON's keys, the outermost first.
  std::vector<std::size_t> inherited;  ///< Columns from the objects around the rows.
};

/// How many cells of a table decide how it is read. The rest are streamed.
inline constexpr std::size_t sampled_cells = 150'000;

/// Called once with a file's grids. It returns the one to read, if any, and what takes all its
/// rows.
using GridChooser = std::function<std::pair<const Grid*, RecordVisitor>(std::span<const Grid>)>;

/// Separated text, Markdown, or a table in memory.
void read_text_grids(InputFile& file, const ColumnChoices& choices, const GridChooser& choose);
/// There is a grid for each place in the file that holds rows.
void read_json_grids(InputFile& file, const ColumnChoices& choices, const GridChooser& choose);
void read_xlsx_grids(InputFile& file, const ColumnChoices& choices, const GridChooser& choose);
void read_junit_grid(InputFile& file, const ReadRequest& request, const GridChooser& choose);

/// Whichever of those the file's content calls for.
void read_grids(InputFile& file, const ReadRequest& request, const ColumnChoices& choices,
                const GridChooser& choose);

/// Parts the records of a text or a sheet into tables. A record with no cells is a gap.
std::vector<Grid> grids_among(std::vector<GridRow> records, const ColumnChoices& choices,
                              bool is_whole = true);

void visit_rows(const Grid& grid, const RecordVisitor& visit);

/// Chooses among grids that hold every row so far, and visits those.
std::pair<const Grid*, RecordVisitor> choose_and_visit(std::span<const Grid> grids,
                                                       const GridChooser& choose);

struct HeaderPlace {
  char separator = ',';
  long line = 0;
};

/// Finds the first line whose cells pass `is_header`, for tables whose columns are not Fields.
std::optional<HeaderPlace> find_header(const InputFile& file, bool (*is_header)(Cells));

}  // namespace fewrun
