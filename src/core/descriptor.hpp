#pragma once

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <utility>

#include "fewrun/error.hpp"

namespace fewrun {

/// Owns a file descriptor. It is opened close-on-exec, so commands do not inherit it by default.
class Descriptor {
 public:
  Descriptor(const std::filesystem::path& path, int flags)
      : path_(path), number_(open(path.c_str(), flags | O_CLOEXEC, 0666)) {
    if (number_ < 0) fail("{}: cannot be opened: {}", path.string(), std::strerror(errno));
  }
  Descriptor(Descriptor&& other) noexcept
      : path_(std::move(other.path_)), number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&&) = delete;
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  [[nodiscard]] int number() const { return number_; }
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// Takes an exclusive lock, or returns false if it is held elsewhere. The kernel releases the
  /// lock once every copy of this descriptor is closed, even by a crash, so it is never left stale.
  [[nodiscard]] bool try_lock() const {
    if (flock(number_, LOCK_EX | LOCK_NB) == 0) return true;
    if (errno == EWOULDBLOCK) return false;
    fail("{}: cannot be locked: {}", path_.string(), std::strerror(errno));
  }

 private:
  std::filesystem::path path_;
  int number_;
};

}  // namespace fewrun
