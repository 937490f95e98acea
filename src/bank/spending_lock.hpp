#pragma once

#include <filesystem>
#include <optional>

#include "core/descriptor.hpp"
#include "fewrun/parallel.hpp"

namespace fewrun::bank {

/// Lets one process at a time pay for a bank's summaries or vectors. A second waits, and then finds
/// the first one's replies in the bank. The lock is a file beside the bank, because SQLite's own
/// would keep readers out, and it is removed afterwards.
class SpendingLock {
 public:
  /// `progress` is called often during a wait, and may throw to end it.
  SpendingLock(const std::filesystem::path& bank_path, const Progress& progress);
  SpendingLock(const SpendingLock&) = delete;
  SpendingLock& operator=(const SpendingLock&) = delete;
  ~SpendingLock();

 private:
  std::optional<Descriptor> file_;
};

}  // namespace fewrun::bank
