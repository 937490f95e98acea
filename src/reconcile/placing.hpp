#pragma once

#include <span>
#include <string>

#include "reconcile/naming.hpp"
#include "reconcile/parsed_records.hpp"

namespace fewrun {

/// Decides the task, system and benchmark of each ungraded run in `parsed`, whose batches must
/// already be in the table. Ungraded rows of the table that now match a graded system are moved
/// into `parsed.ungraded_runs`, so that they are joined again.
///
/// A run's system is the first of these that exists:
///   1. a known system that the folder above the task is named after;
///   2. the system of the graded run with the same trial label;
///   3. a known system that the run's file states;
///   4. a known system that a folder further up is named after;
///   5. the system whose result files are nearest in the folder tree, unless it would then get
///      the traces of two different systems;
///   6. a new system, named after the folder or as the run's file states.
void place_ungraded_runs(ParsedRecords& parsed, RunTable& table, BenchmarkChooser& benchmarks,
                         const Naming& naming);

}  // namespace fewrun
