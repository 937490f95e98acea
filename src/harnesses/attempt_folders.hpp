#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "files/reader.hpp"

// The layout of the folder of a live run.

namespace fewrun {

/// "results.csv", or in a comparison "results-a.csv" for the system "a".
std::string results_table_name(std::string_view system);

/// Tells apart the commands of one folder, in its journal and in the names of its attempts.
std::string command_key(const std::string& system, const std::string& benchmark);

/// Where an attempt's files lie, within the run's `folder`. `key` is its `command_key`.
std::filesystem::path attempt_folder(const std::filesystem::path& folder, const std::string& key,
                                     const std::string& task, int number);

struct StartedAttempt {
  std::string system;
  std::string task;
  std::string benchmark;         ///< Empty outside a suite.
  std::filesystem::path folder;  ///< The attempts of a batch share one.
  int runs = 0;                  ///< Its rows in the results.
};

/// The attempts in a run's journal, in order; none if there is no journal. It takes no lock, and
/// leaves damaged lines for the ledger to report.
std::vector<StartedAttempt> started_attempts(const std::filesystem::path& folder);

/// Adds the traces in the attempts behind a live run's table, which must be the current origin.
void add_attempt_traces(Records& records);

}  // namespace fewrun
