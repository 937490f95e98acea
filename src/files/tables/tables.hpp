#pragma once

#include <optional>
#include <string>

#include "files/reader.hpp"

// Plain tables of runs, systems and tasks, as separated text or JSON.

namespace fewrun {

/// Whether a file that was found among others is unmistakably a table. A harness's folder holds all
/// sorts of files.
bool is_surely_table(const InputFile& file, const ColumnChoices& choices);

/// For a file that is not: why it was not read, if it looks as though it held runs all the same.
std::optional<std::string> why_table_is_unread(const InputFile& file, const ColumnChoices& choices);

/// Reads a table of any shape, or throws an Error that says what the file lacks. One with no rows
/// is an error only if the user `named` it.
void read_table(InputFile& file, bool named, Records& records);

void read_systems_file(InputFile& file, Records& records);
void read_tasks_file(InputFile& file, Records& records);

}  // namespace fewrun
