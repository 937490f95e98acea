// Finds the scores of a table whose headings do not say where they are, by the cells below them.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "files/tables/layout.hpp"

namespace fewrun {

/// One of a table's first lines.
struct HeadRecord {
  long line;
  std::vector<std::string> cells;  ///< Without empty ones at the end.
};

/// Tries to read the table as a matrix, with a column for each task (wide) or for each system
/// (tall), and returns whether it is one. If not, the layout is left in no useful state.
bool find_matrix(Layout& layout, std::span<const HeadRecord> below, const ColumnChoices& choices);

bool holds_only_text(std::size_t column, std::span<const HeadRecord> below);

/// Makes a table with a task column one of runs, if exactly one unknown column holds only scores.
void find_lone_score(Layout& layout, std::span<const HeadRecord> below);

}  // namespace fewrun
