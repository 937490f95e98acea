#pragma once

#include "files/reader.hpp"
#include "files/tables/layout.hpp"

namespace fewrun {

/// Streams a table of separated text, and returns how many rows held anything.
long read_delimited(InputFile& file, const Layout& layout, Records& records);

/// Reads one task id per line, skips lines that start with `#`, and returns the number of ids.
long read_task_list(InputFile& file, Records& records);

}  // namespace fewrun
