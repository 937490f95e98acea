#pragma once

#include <cstddef>
#include <string>

#include "core/run_table.hpp"

namespace fewrun {

/// How often something happened, and its first case, for a message.
struct CaseCount {
  std::size_t count = 0;
  std::string example;
};

struct CopyReport {
  CaseCount copies;
  CaseCount
      unlike_reruns;  ///< Files that score too unlike another of their system to be its trials.
  CaseCount unlabelled_repeats;  ///< Tasks with several runs that no trial label tells apart.
};

/// Leaves one of each run that several files hold.
///
/// The choice is made for a file as a whole. Were it made run by run, a rerun would keep only the
/// outcomes that changed, and 1, 1, 0 would read as one half. A file repeats another if they agree
/// wherever they meet, and either all its runs are in the other or the shared ones have the same
/// trial labels. One disagreement makes it a rerun, and then all its runs count.
void drop_copies(RunTable& table, const EntryKey& key, Entry& entry, CopyReport& report);

}  // namespace fewrun
