#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "fewrun/parallel.hpp"
#include "files/reader.hpp"

namespace fewrun {

/// The journal that `fewrun run` writes, by which its output folder is recognised.
inline constexpr const char* run_journal_name = "fewrun-journal.jsonl";

struct Inputs {
  std::vector<std::filesystem::path> paths;  ///< Result files, folders or archives.
  std::filesystem::path systems_file;
  std::filesystem::path tasks_file;
  Progress progress;
  std::vector<std::string> task_ids;  ///< The benchmark's task ids, if the caller knows them.
  /// Files in folders that were last written before this time are skipped.
  std::optional<std::filesystem::file_time_type> written_since;
  InMemoryInputs in_memory;
};

struct FileCounts {
  std::size_t read = 0;
  std::size_t ignored = 0;  ///< In a folder or an archive, and of no known format.
};

/// Gives each file to the first reader that recognises it. Throws Error for a path in which nothing
/// is recognised.
FileCounts read_inputs(const Inputs& inputs, Records& records);

}  // namespace fewrun
