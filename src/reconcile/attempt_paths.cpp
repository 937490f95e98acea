#include "reconcile/attempt_paths.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "reconcile/naming.hpp"

namespace fewrun {
namespace {

/// With %XX decoded, and one underscore for each run of punctuation.
std::string path_form(std::string_view name) {
  std::string form;
  for (std::size_t at = 0; at < name.size(); ++at) {
    unsigned char letter = name[at];
    const char* digits = name.data() + at + 1;
    if (unsigned char code = 0; letter == '%' && at + 2 < name.size() &&
                                std::from_chars(digits, digits + 2, code, 16).ptr == digits + 2) {
      letter = code;
      at += 2;
    }
    const bool is_word = letter >= 0x80 || std::isalnum(letter);
    if (is_word || !form.ends_with('_')) form += is_word ? static_cast<char>(letter) : '_';
  }
  return form;
}

}  // namespace

void PathNames::add(const std::string& name) {
  if (name.empty() || !exact_.insert(name).second) return;
  const auto [place, is_new] = loose_.try_emplace(path_form(name), name);
  if (!is_new) place->second.clear();
}

std::optional<PathNames::Match> PathNames::find_ending(std::span<const std::string> parts) const {
  constexpr std::size_t most_parts = 6;
  std::optional<Match> longest;
  std::string ending;
  for (std::size_t taken = 1; taken <= parts.size() && taken <= most_parts; ++taken) {
    const std::size_t start = parts.size() - taken;
    ending = ending.empty() ? parts[start] : parts[start] + "/" + ending;
    if (exact_.contains(ending)) {
      longest = {ending, start};
    } else if (const auto found = loose_.find(path_form(ending));
               found != loose_.end() && !found->second.empty()) {
      longest = {found->second, start};
    }
  }
  return longest;
}

PathReading read_path(const UngradedRun& attempt, const PathNames& tasks) {
  const std::string& stated = attempt.run.task;
  PathReading reading{.task = stated};
  std::vector<std::string>& parts = reading.parts;
  for (const std::filesystem::path& folder : attempt.path.parent_path()) {
    const bool is_archive = folder.extension() == ".tar" || folder.extension() == ".zip";
    parts.push_back(is_archive ? folder.stem() : folder);
  }
  reading.folders = parts.size();

  // A task may itself end in ".json" or ".txt", so the shorter suffix is tried first.
  parts.push_back(attempt.path.stem());
  std::optional<PathNames::Match> match = tasks.find_ending(parts);
  if (!match) {
    parts.back() = bare_name(attempt.path);
    match = tasks.find_ending(parts);
  }
  // <task>/trajectory.json, <task>/agent/trajectory.json or <task>/<trial>.json
  std::size_t end = parts.size();
  while (!match && stated.empty() && end > 1 && parts.size() - end < 2) {
    match = tasks.find_ending(std::span(parts).first(--end));
  }
  if (match && (!tasks.contains(stated) || match->name == stated)) {
    reading.task = match->name;
    reading.folders = match->start;
    reading.holds_task = true;
  } else {
    const auto named = std::find_if(parts.rbegin(), parts.rend(), [&](const std::string& part) {
      return stated.empty() ? !is_generic_name(part) : part == stated;
    });
    reading.holds_task = named != parts.rend();
    if (reading.holds_task) reading.folders = parts.rend() - named - 1;
    if (stated.empty()) reading.task = reading.holds_task ? *named : parts.back();
  }
  while (reading.folders > 0 && parts[reading.folders - 1] == reading.task) --reading.folders;
  return reading;
}

}  // namespace fewrun
