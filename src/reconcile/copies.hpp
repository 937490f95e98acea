#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "core/run_table.hpp"

namespace fewrun {

/// Takes a row that was found to repeat another, once the other has taken what only it had.
using CopyVisitor = std::function<void(const RunRow& copy, const RunRow& original)>;

/// Removes duplicates from an entry, so that a run which appears in several files counts once.
///
/// Whether a file is a copy is decided for the whole file. Deciding run by run would keep only
/// those outcomes of a rerun that changed, so trials scoring 1, 1, 0 would average one half. A file
/// repeats another if the two agree on every run that they share, and either all its runs are in
/// the other or the shared runs have the same trial labels. A single disagreement makes the file a
/// rerun, and then all its runs count.
///
/// The visitor's rows are still in their places in `entry.rows`.
void drop_copies(RunTable& table, Entry& entry, const CopyVisitor& visit);

/// A batch's rows, sorted by task and trial.
using BatchRows = std::vector<RunRow*>;

/// Groups the graded rows by batch, largest batch first, so that when a file has grown, its old
/// version is the one treated as the copy.
std::vector<BatchRows> rows_by_batch(const RunTable& table, Entry& entry);

inline int task_of_row(const RunRow* row) { return row->task; }

inline bool may_be_one_trial(const RunRow& first, const RunRow& second) {
  return first.trial == 0 || second.trial == 0 || first.trial == second.trial;
}

bool repeats_a_task(const Entry& entry);

}  // namespace fewrun
