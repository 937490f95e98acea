#include "live/journal.hpp"

#include <chrono>
#include <thread>
#include <tuple>

#include "core/file_io.hpp"

namespace fewrun::live {

Journal::Journal(const std::filesystem::path& path, std::string_view folder_option)
    : file_(path, O_RDWR | O_CREAT | O_APPEND) {
  // Retry briefly: a process that was just killed, or a supervisor that it had just forked, may
  // hold the lock for a moment longer.
  for (int tries = 0; !file_.try_lock(); ++tries) {
    if (tries == 50) {
      fail("{}: is in use by another run; wait for it, or give another {}",
           path.parent_path().string(), option_name(folder_option));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  fsync(Descriptor(path.parent_path(), O_RDONLY).number());
}

std::vector<Json> Journal::recover() {
  const std::string text = read_file(path());
  std::vector<Json> entries;
  std::size_t intact_bytes = 0;
  for (std::size_t end = 0; (end = text.find('\n', intact_bytes)) != std::string::npos;
       intact_bytes = end + 1) {
    Json entry = Json::parse(text.substr(intact_bytes, end - intact_bytes), nullptr, false);
    if (!entry.is_object()) {
      if (end + 1 == text.size()) break;
      fail("{}:{}: the line is damaged", path().string(), entries.size() + 1);
    }
    entries.push_back(std::move(entry));
  }
  if (intact_bytes < text.size() &&
      ftruncate(file_.number(), static_cast<off_t>(intact_bytes)) != 0) {
    fail("{}: cannot be written: {}", path().string(), std::strerror(errno));
  }
  return entries;
}

void Journal::append(const Json& entry) {
  const std::string line = json_text(entry) + '\n';
  const off_t before = lseek(file_.number(), 0, SEEK_END);
  std::string_view rest = line;
  while (!rest.empty()) {
    const ssize_t written = write(file_.number(), rest.data(), rest.size());
    if (written < 0 && errno != EINTR) break;
    if (written > 0) rest.remove_prefix(written);
  }
  if (rest.empty() && fsync(file_.number()) == 0) return;
  const int cause = errno;
  std::ignore = ftruncate(file_.number(), before);
  fail("{}: cannot be written: {}", path().string(), std::strerror(cause));
}

}  // namespace fewrun::live
