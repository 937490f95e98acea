#include "core/file_lock.hpp"

#include <sys/stat.h>

#include <chrono>
#include <thread>

#include "core/notice.hpp"

namespace fewrun {

FileLock::FileLock(const std::filesystem::path& path, const Progress& progress) {
  std::filesystem::path lock = weakly_canonical(absolute(path));
  lock.replace_filename(fmt::format(".{}.fewrun-lock", lock.filename().string()));
  for (int tries = 0;; ++tries) {
    file_.emplace(lock, O_RDWR | O_CREAT);
    // A file with no link is one that the last holder removed after it was opened here.
    struct stat status{};
    if (file_->try_lock() && fstat(file_->number(), &status) == 0 && status.st_nlink > 0) return;
    if (tries == 0)
      give_notice(
          fmt::format("{}: another process is updating it; waiting for that", path.string()));
    if (progress) progress("Waiting", 0, 0);
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
}

FileLock::~FileLock() { unlink(file_->path().c_str()); }

}  // namespace fewrun
