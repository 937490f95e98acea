#pragma once

#include <cstddef>
#include <string>

#include "core/run_table.hpp"

namespace fewrun {

/// Counts the occurrences of something to warn about, and keeps the first as an example.
struct CaseCount {
  std::size_t count = 0;
  std::string example;
};

struct CopyReport {
  CaseCount copies;  ///< Runs that were dropped as duplicates.
  /// Files whose scores differ too much from another file of the same system to be reruns of it.
  CaseCount inconsistent_reruns;
  CaseCount unlabelled_repeats;  ///< Tasks with several runs that no trial label tells apart.
};

/// Removes duplicates from an entry, so that a run which appears in several files counts once.
///
/// Whether a file is a copy is decided for the whole file. Deciding run by run would keep only
/// those outcomes of a rerun that changed, so trials scoring 1, 1, 0 would average one half. A file
/// repeats another if the two agree on every run that they share, and either all its runs are in
/// the other or the shared runs have the same trial labels. A single disagreement makes the file a
/// rerun, and then all its runs count.
void drop_copies(RunTable& table, const EntryKey& key, Entry& entry, CopyReport& report);

}  // namespace fewrun
