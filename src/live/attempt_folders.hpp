#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace fewrun::live {

/// Where an attempt's files lie, within the run's `folder`. `key` is its `command_key`.
std::filesystem::path attempt_folder(const std::filesystem::path& folder, const std::string& key,
                                     const std::string& task, int number);

struct StartedAttempt {
  std::string system;
  std::string task;
  std::string benchmark;  ///< Empty outside a suite.
  std::filesystem::path folder;
};

/// The attempts in a run's journal, in order; none if there is no journal. It takes no lock, and
/// leaves damaged lines for the ledger to report.
std::vector<StartedAttempt> started_attempts(const std::filesystem::path& folder);

}  // namespace fewrun::live
