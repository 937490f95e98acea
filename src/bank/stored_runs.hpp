#pragma once

#include "bank/bank.hpp"
#include "core/run_table.hpp"

namespace fewrun::bank {

/// Adds the bank's runs, systems and tasks to the table, less the batches that it already holds.
/// `as_changes` marks them as new, for a table that goes to another bank or holds other runs.
void load_runs(const Bank& bank, RunTable& table, bool as_changes = false);

/// Writes what has changed in a table that was loaded from this bank, and says whether anything
/// had. Call it in a transaction.
bool save_runs(Bank& bank, const RunTable& table);

/// Copies the traces, summaries, vectors and replies that `bank` lacks, and says whether it lacked
/// any.
bool copy_traces(const Bank& from, Bank& bank);

}  // namespace fewrun::bank
