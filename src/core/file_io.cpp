#include "core/file_io.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <sstream>

#include "fewrun/error.hpp"

namespace fewrun {

std::string read_file(const std::filesystem::path& path) {
  if (std::filesystem::is_directory(path)) fail("{}: is a folder, not a file", path.string());
  const std::ifstream file(path, std::ios::binary);
  if (!file) fail("{}: cannot be read: {}", path.string(), std::strerror(errno));
  std::ostringstream content;
  content << file.rdbuf();
  return std::move(content).str();
}

void require_writable(const std::filesystem::path& path, const std::filesystem::path& new_folder) {
  // With a final separator, so that "out" equals "out/".
  const auto comparable = [](const std::filesystem::path& folder) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(folder)) / "";
  };
  if (path.empty()) fail("the name of the file to write is empty");
  // Renaming over a device or a pipe would replace it.
  if (std::filesystem::exists(path) && !std::filesystem::is_regular_file(path)) {
    fail("{}: cannot be written: it is not an ordinary file", path.string());
  }
  const auto folder = comparable(comparable(path).parent_path().parent_path());
  const bool made_by_command =
      !new_folder.empty() && !std::filesystem::exists(folder) && folder == comparable(new_folder);
  if (!made_by_command && access(folder.c_str(), W_OK | X_OK) != 0) {
    fail("{}: cannot be written: {}", path.string(), std::strerror(errno));
  }
}

void write_file_atomically(const std::filesystem::path& path, std::string_view content) {
  require_writable(path);
  static std::atomic<int> writes = 0;
  const std::filesystem::path target =
      std::filesystem::weakly_canonical(std::filesystem::absolute(path));
  const std::string temporary = fmt::format("{}.{}-{}.tmp", target.string(), getpid(), writes++);

  std::FILE* file = std::fopen(temporary.c_str(), "wbe");
  if (file == nullptr) fail("{}: cannot be written: {}", path.string(), std::strerror(errno));
  const bool written = std::fwrite(content.data(), 1, content.size(), file) == content.size() &&
                       std::fflush(file) == 0 && fsync(fileno(file)) == 0;
  if (std::fclose(file) != 0 || !written || std::rename(temporary.c_str(), target.c_str()) != 0) {
    const int cause = errno;
    std::remove(temporary.c_str());
    fail("{}: cannot be written: {}", path.string(), std::strerror(cause));
  }
  // The new name survives a power cut only once its folder is on disk too.
  if (const int folder = open(target.parent_path().c_str(), O_RDONLY | O_CLOEXEC); folder >= 0) {
    fsync(folder);
    close(folder);
  }
}

}  // namespace fewrun
