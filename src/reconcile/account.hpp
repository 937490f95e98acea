#pragma once

#include <functional>
#include <vector>

#include "core/run_table.hpp"
#include "fewrun/sources.hpp"
#include "harnesses/inputs.hpp"

namespace fewrun {

/// What a source brought to a table, from which to tell later what became of it.
struct SourceTally {
  /// The table's earlier batches and details are of the bank that is imported into.
  std::size_t first_batch = 1;
  std::size_t first_detail = 1;
  long banks = 0;
  std::vector<FileUse> files;  ///< By `Origin::file`.
  /// Each file's batches, by their numbers in the table. 0 stands for one that is not there.
  struct FileBatch {
    std::size_t file = 0;
    int batch = 0;
    FileUse otherwise = FileUse::replaced;  ///< What became of it if none of its rows is left.
  };
  std::vector<FileBatch> batches;
  long runs_without_outcome = 0;  ///< Those that a reader skipped.
  long runs_replaced = 0;         ///< Those that a reader dropped for others.
  long runs_left_out = 0;         ///< Those of benchmarks that were not asked for.

  /// Starts the count: whatever the table holds now is not the source's.
  static SourceTally starting_at(RunTable& table);

  /// Adds what became of the source to `account`, unless that is null. Entries that are not
  /// `is_wanted` count as ignored.
  void add_to(InputAccount* account, const RunTable& table,
              const std::function<bool(const EntryKey&)>& is_wanted) const;
};

}  // namespace fewrun
