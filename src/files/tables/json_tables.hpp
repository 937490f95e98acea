#pragma once

#include "files/reader.hpp"
#include "files/tables/columns.hpp"
#include "files/tables/json_outline.hpp"

namespace fewrun {

/// Converts a file of the shape `split`. An index of names becomes the first column.
Table split_json_table(InputFile& file, const ColumnChoices& choices);

/// Reads a table of this outline, line by line where it can, and returns how many rows held
/// anything.
long read_json_table(InputFile& file, const JsonOutline& outline, TableKind kind, Records& records);

}  // namespace fewrun
