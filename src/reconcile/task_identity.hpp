// Whether an id means the same task in every file.
#pragma once

#include "core/run_table.hpp"
#include "reconcile/parsed_records.hpp"

namespace fewrun {

/// Where the table has both "3" and "3.0" as ids, makes them one task, "3".
void merge_numeric_ids(RunTable& table);

/// Warns if one file's text for an id is another file's text for another id, as when a data set is
/// numbered after it was shuffled. The tasks must have their benchmarks, and not be in the table
/// yet.
void warn_of_renumbered_tasks(ParsedRecords& parsed, const RunTable& table);

}  // namespace fewrun
