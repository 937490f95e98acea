#pragma once

#include <filesystem>
#include <optional>

#include "core/descriptor.hpp"
#include "fewrun/parallel.hpp"

namespace fewrun {

/// Lets one process at a time work on a file. A second waits, and then sees what the first did. The
/// lock is on a file beside it, so that readers are not kept out and the file may be replaced or
/// not exist yet. That one is removed afterwards.
class FileLock {
 public:
  /// `progress` is called often during a wait, and may throw to end it.
  FileLock(const std::filesystem::path& path, const Progress& progress);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

 private:
  std::optional<Descriptor> file_;
};

}  // namespace fewrun
