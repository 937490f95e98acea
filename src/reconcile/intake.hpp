#pragma once

#include <set>
#include <string>
#include <vector>

#include "harnesses/inputs.hpp"
#include "reconcile/account.hpp"
#include "reconcile/naming.hpp"

namespace fewrun {

struct IntakeOptions {
  Naming naming;
  TraceHandler on_trace;
  ReadRequest request;
  bool expects_other_benchmarks = false;
};

struct IntakeReport {
  std::set<EntryKey> entries;  ///< Every entry that the files mention, changed or not.
  bool agent_broke = false;    ///< Whether an agent's own log shows an infrastructure error.
  std::vector<std::string> warnings;
};

/// Reads result files into the table, in three stages: it identifies each run's system, benchmark
/// and task, leaves out copies, and joins logs and traces to their runs. Reading the same files
/// again changes nothing.
IntakeReport read_into_table(RunTable& table, const Inputs& inputs, const IntakeOptions& options,
                             SourceTally& tally);

/// Scores 0 for the entry's runs that the infrastructure broke.
void count_broken_as_failures(RunTable& table, Entry& entry);

}  // namespace fewrun
