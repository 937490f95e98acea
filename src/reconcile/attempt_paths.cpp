#include "reconcile/attempt_paths.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "reconcile/naming.hpp"

namespace fewrun {
namespace {

/// Decodes %XX escapes, and replaces each run of punctuation with one underscore.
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

ParsedPath parse_run_path(const UngradedRun& ungraded, const PathNames& tasks) {
  const std::string& stated = ungraded.run.task;
  ParsedPath parsed{.task = stated};
  std::vector<std::string>& parts = parsed.parts;
  for (const std::filesystem::path& folder : ungraded.path.parent_path()) {
    const bool is_archive = folder.extension() == ".tar" || folder.extension() == ".zip";
    parts.push_back(is_archive ? folder.stem() : folder);
  }
  parsed.folders = parts.size();

  // A task id may itself end in ".json" or ".txt", so first try removing only the last extension.
  parts.push_back(ungraded.path.stem());
  std::optional<PathNames::Match> match = tasks.find_ending(parts);
  if (!match) {
    parts.back() = bare_name(ungraded.path);
    match = tasks.find_ending(parts);
  }
  // The task may name a folder instead: <task>/trajectory.json, <task>/agent/trajectory.json or
  // <task>/<trial>.json.
  std::size_t end = parts.size();
  while (!match && stated.empty() && end > 1 && parts.size() - end < 2) {
    match = tasks.find_ending(std::span(parts).first(--end));
  }
  if (match && (!tasks.contains(stated) || match->name == stated)) {
    parsed.task = match->name;
    parsed.folders = match->start;
    parsed.holds_task = true;
  } else {
    const auto named = std::find_if(parts.rbegin(), parts.rend(), [&](const std::string& part) {
      return stated.empty() ? !is_generic_name(part) : part == stated;
    });
    parsed.holds_task = named != parts.rend();
    if (parsed.holds_task) parsed.folders = parts.rend() - named - 1;
    if (stated.empty()) parsed.task = parsed.holds_task ? *named : parts.back();
  }
  while (parsed.folders > 0 && parts[parsed.folders - 1] == parsed.task) --parsed.folders;
  return parsed;
}

}  // namespace fewrun
