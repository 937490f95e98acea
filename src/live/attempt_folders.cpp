#include "live/attempt_folders.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <fstream>

#include "files/json_value.hpp"
#include "harnesses/known_folders.hpp"
#include "live/workload.hpp"

namespace fewrun::live {
namespace {

/// Makes text safe for a folder's name. It need not be unique: the attempt's number ensures that.
std::string folder_label(std::string_view text) {
  std::string label(text.substr(0, 60));
  std::ranges::replace_if(
      label,
      [](unsigned char letter) { return letter > 'z' || !(std::isalnum(letter) || letter == '-'); },
      '_');
  return label;
}

}  // namespace

std::filesystem::path attempt_folder(const std::filesystem::path& folder, const std::string& key,
                                     const std::string& task, int number) {
  return folder / "attempts" /
         fmt::format("{:04}-{}", number, folder_label(key.empty() ? task : key + "-" + task));
}

std::vector<StartedAttempt> started_attempts(const std::filesystem::path& folder) {
  std::vector<StartedAttempt> attempts;
  std::ifstream journal(folder / run_journal_name);
  JsonDocument document;
  for (std::string line; std::getline(journal, line);) {
    const auto entry = document.try_parse(line);
    if (entry["event"].text() != "start") continue;
    auto& [system, task, benchmark, own_folder] = attempts.emplace_back(
        entry["system"].text(), entry["task"].text(), entry["benchmark"].text());
    own_folder = attempt_folder(folder, command_key(system, benchmark), task,
                                static_cast<int>(entry["attempt"].number().value_or(0)));
  }
  return attempts;
}

}  // namespace fewrun::live
