#include "live/named_files.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <cstdlib>
#include <ranges>

#include "core/file_io.hpp"
#include "core/random.hpp"

namespace fewrun::live {
namespace {

std::string content_hash(const std::filesystem::path& file) {
  constexpr std::uintmax_t largest_to_read = 64 << 20;  // A model's weights go by size and time.
  const std::uintmax_t size = file_size(file);
  if (size <= largest_to_read && access(file.c_str(), R_OK) == 0)
    return fmt::format("{:016x}", stable_hash(read_file(file)));
  return fmt::format("{}-{}", size, last_write_time(file).time_since_epoch().count());
}

std::filesystem::path on_search_path(const std::string& program) {
  const char* search = std::getenv("PATH");
  for (const auto folder :
       std::views::split(std::string_view(search != nullptr ? search : ""), ':')) {
    std::filesystem::path file = std::filesystem::path(std::string_view(folder)) / program;
    if (access(file.c_str(), X_OK) == 0) return file;
  }
  return program;
}

}  // namespace

std::map<std::string, std::string> named_files(const Words& command) {
  std::map<std::string, std::string> hashes;
  const auto add = [&](const std::string& name, const std::filesystem::path& file) {
    std::error_code absent;
    if (is_regular_file(file, absent) && !name.starts_with("/dev/"))
      hashes[name] = content_hash(file);
  };
  if (!command.front().contains('/')) add(command.front(), on_search_path(command.front()));
  for (const std::string& word : command) {
    add(word, word);
    Words parts;
    boost::algorithm::split(parts, word, boost::is_any_of(" \t\n\"'=:,;|&<()@"));
    for (std::size_t at = 0; at < parts.size(); ++at) {
      const bool is_written = at > 0 && parts[at - 1].ends_with('>');
      if (!is_written && parts[at] != word) add(parts[at], parts[at]);
    }
  }
  return hashes;
}

}  // namespace fewrun::live
