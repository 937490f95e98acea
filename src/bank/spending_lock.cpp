#include "bank/spending_lock.hpp"

#include <sys/stat.h>

#include <chrono>
#include <thread>

#include "core/notice.hpp"

namespace fewrun::bank {

SpendingLock::SpendingLock(const std::filesystem::path& bank_path, const Progress& progress) {
  const std::string path = std::filesystem::canonical(bank_path).string() + "-spending";
  for (int tries = 0;; ++tries) {
    file_.emplace(path, O_RDWR | O_CREAT);
    // A file with no link is one that the last holder removed after it was opened here.
    struct stat status{};
    if (file_->try_lock() && fstat(file_->number(), &status) == 0 && status.st_nlink > 0) return;
    if (tries == 0) {
      give_notice(
          fmt::format("{}: another process is summarising or embedding it; waiting for that",
                      bank_path.string()));
    }
    if (progress) progress("Waiting", 0, 0);
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
}

SpendingLock::~SpendingLock() { unlink(file_->path().c_str()); }

}  // namespace fewrun::bank
