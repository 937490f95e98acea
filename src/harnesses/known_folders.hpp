// Folders whose layout says what is in them: a data set, a leaderboard submission, and the output
// of `fewrun run` or `compare`.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/setup.hpp"

namespace fewrun {

/// The journal that `fewrun run` writes, by which its output folder is recognised.
inline constexpr const char* run_journal_name = "fewrun-journal.jsonl";

/// The files of a history that `fewrun watch` keeps.
inline constexpr const char* history_journal_name = "fewrun-history.jsonl";
inline constexpr const char* history_bank_name = "bank.db";

/// The name of the nearest folder above the file, at or under `root`, that has a runs.csv and a
/// systems.csv. Empty if there is none.
std::string data_set_of(const std::filesystem::path& file, const std::filesystem::path& root);

/// Removes the entries that only repeat, or comment on, the results beside them.
void drop_repeated_results(const std::filesystem::path& folder,
                           std::vector<std::filesystem::directory_entry>& entries);

/// For a table that `run` or `compare` wrote, the folder's own identity. Nothing shows whether two
/// such folders ran the same agent, so each is a system. Empty for any other file.
Setup live_run_setup(const std::filesystem::path& file);

}  // namespace fewrun
