#pragma once

#include "bank/bank.hpp"
#include "core/run_table.hpp"

namespace fewrun::bank {

/// Adds the bank's runs, systems and tasks to the table, skipping batches that it already holds.
/// `as_changes` sets `Entry::changed` on entries that gain runs. Use it when merging into a table
/// that holds other runs, so that those entries are checked for copies and saved.
void load_runs(const Bank& bank, RunTable& table, bool as_changes = false);

/// Writes the changes in a table that was loaded from this bank, and returns whether there were
/// any. Call it in a transaction.
bool save_runs(Bank& bank, const RunTable& table);

/// Copies the traces, summaries, vectors and replies that `bank` lacks, and returns whether any
/// were copied.
bool copy_traces(const Bank& from, Bank& bank);

}  // namespace fewrun::bank
