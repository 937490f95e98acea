#pragma once

#include <span>

#include "files/reader.hpp"

// Plain tables of runs, systems and tasks, as separated text or JSON.

namespace fewrun {

/// These readers recognise only unmistakable tables, since a harness's folder holds all sorts of
/// files.
std::span<const Reader> table_readers();

/// Reads a file that the user named and no reader recognised. It accepts the ambiguous shapes too,
/// or throws an Error that says what the file lacks.
void read_named_table(InputFile& file, Records& records);

void read_systems_file(InputFile& file, Records& records);
void read_tasks_file(InputFile& file, Records& records);

}  // namespace fewrun
