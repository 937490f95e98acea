#pragma once

#include <span>
#include <string>

#include "reconcile/naming.hpp"
#include "reconcile/parsed_records.hpp"

namespace fewrun {

/// Settles the task, system and benchmark of each attempt in `parsed`, whose batches are already
/// in the table. Ungraded runs in the table that now have a graded system to go to are moved there.
///
/// The system is the first of these: a known one that names the file's folder; that of the graded
/// run with the attempt's trial label; a known one that the attempt states; a known one that names
/// a folder further up; the one whose result files are nearest in the folder tree, unless that
/// would give it two systems' traces; and last a new one, named by the folder or the attempt.
void place_attempts(ParsedRecords& parsed, RunTable& table, BenchmarkChooser& benchmarks,
                    const Naming& naming, std::span<const std::string> task_ids);

}  // namespace fewrun
