#include "core/setup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/names.hpp"
#include "core/random.hpp"

namespace fewrun {
namespace {

/// How the names of settings end that leave a system's behaviour as it is.
constexpr auto plumbing_endings = std::to_array<std::string_view>(
    {// Reaching the model.
     "url", "base", "host", "port", "endpoint", "headers", "key", "token", "secret", "password",
     "auth", "authorization", "credentials", "retries", "attempt timeout", "idle timeout",
     "request timeout",
     // Scheduling.
     "connections", "concurrent", "concurrency", "batch", "batch size", "parallel size",
     "parallelize", "device", "device map", "memory utilization", "cache", "dir",
     // Choosing trials and tasks.
     "seed", "shuffle", "ids"});

bool is_plumbing(std::string_view name) {
  std::string spaced;
  for (const std::string& word : name_words(name)) spaced += " " + word;
  return spaced.contains(" headers ") ||
         std::ranges::any_of(plumbing_endings, [&](std::string_view ending) {
           return spaced.ends_with(fmt::format(" {}", ending));
         });
}

}  // namespace

void add_setting(Settings& settings, std::string_view name, std::string_view value) {
  constexpr std::size_t longest_shown = 24;
  if (value.empty() || is_plumbing(name)) return;
  settings[std::string(name)] = value.size() > longest_shown || value.contains('\n')
                                    ? "#" + short_hash(value)
                                    : std::string(value);
}

std::string settings_text(const Settings& settings) {
  std::string text;
  for (const auto& [name, value] : settings) {
    text += fmt::format("{}{}={}", text.empty() ? "" : ",", name, value);
  }
  return text.empty() ? "defaults" : text;
}

}  // namespace fewrun
