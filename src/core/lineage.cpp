#include "core/lineage.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/case_conv.hpp>
#include <cctype>
#include <chrono>
#include <cstdio>
#include <regex>
#include <set>
#include <utility>
#include <vector>

namespace fewrun {
namespace {

/// Splits a name into lower-case words and numbers, without the provider's prefix: "openai/GPT-4o"
/// gives "gpt", "4" and "o".
std::vector<std::string> model_words(std::string_view model) {
  if (!model.contains('+')) model = model.substr(model.rfind('/') + 1);
  std::vector<std::string> words;
  unsigned char previous = ' ';
  for (const unsigned char letter : model) {
    if (std::isalnum(letter)) {
      const bool continues =
          std::isalnum(previous) && !std::isdigit(previous) == !std::isdigit(letter);
      if (!continues) words.emplace_back();
      words.back() += static_cast<char>(std::tolower(letter));
    }
    previous = letter;
  }
  return words;
}

bool is_number(const std::string& word) { return std::isdigit(word.front()) != 0; }

/// The name's words up to any snapshot date, such as 20250807 or 2025-08-07.
std::vector<std::string> undated_words(std::string_view model) {
  std::vector<std::string> words = model_words(model);
  const auto snapshot = std::ranges::find_if(words, [](const std::string& word) {
    return word.starts_with("20") && (word.size() == 4 || word.size() == 8);
  });
  if (snapshot != words.begin()) words.erase(snapshot, words.end());
  return words;
}

}  // namespace

std::string model_family(std::string_view model) {
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 20> families{
      {{"claude", "claude"},
       {"sonnet", "claude"},
       {"opus", "claude"},
       {"haiku", "claude"},
       {"gpt", "gpt"},
       {"codex", "gpt"},
       {"o", "gpt"},
       {"gemini", "gemini"},
       {"qwen", "qwen"},
       {"deepseek", "deepseek"},
       {"llama", "llama"},
       {"kimi", "kimi"},
       {"glm", "glm"},
       {"grok", "grok"},
       {"minimax", "minimax"},
       {"mistral", "mistral"},
       {"mixtral", "mistral"},
       {"devstral", "mistral"},
       {"codestral", "mistral"},
       {"nemotron", "nemotron"}}};
  const std::vector<std::string> words = model_words(model);
  std::set<std::string_view> named;
  for (const auto& [word, family] : families) {
    if (std::ranges::contains(words, word)) named.insert(family);
  }
  if (named.size() > 1) return "mixed";
  if (named.size() == 1) return std::string(*named.begin());
  return words.empty() ? std::string() : words.front();
}

std::string family_of(const SystemInfo& system) {
  return system.family.empty() ? model_family(system.model) : system.family;
}

std::string model_key(std::string_view model) {
  std::vector<std::string> words = undated_words(model);
  // Providers put the version in different places: "claude-4-sonnet" is "claude-sonnet-4".
  std::ranges::stable_partition(words, is_number);
  return fmt::format("{}", fmt::join(words, ""));
}

std::string model_or_name(const SystemInfo& system) {
  return system.model.empty() ? system.name : model_key(system.model);
}

std::string base_model_key(std::string_view model) {
  // In turn: a remark or a host's tag; a vendor; a snapshot's date or number; the size of the
  // active experts; the precision of the weights.
  static const std::regex details(
      R"([(:@].*|^.*(/|--)|^([a-z]+\.)*(anthropic|meta|openai|mistral)\.|)"
      R"([-_ ](20\d\d-?\d\d-?\d\d(-v\d)?|\d{4}|0\d-\d\d|00\d|a\d+b|(nv)?fp\d+|bf16)\b)");
  static const std::regex spelled_point(R"((\d)p(\d))");
  static constexpr auto settings = std::to_array<std::string_view>(
      {"minimal", "low", "med", "medium", "high", "xhigh", "non", "think", "thinking", "reasoner",
       "preview", "latest", "exp", "experimental", "instruct", "it", "chat", "api"});
  static constexpr auto unsaid = std::to_array<std::string_view>(
      {"claude", "meta", "nvidia", "unknown", "none", "undisclosed"});
  constexpr std::size_t longest_name = 200;
  if (model.contains('+') || model.size() > longest_name) return {};
  const std::string plain =
      std::regex_replace(boost::algorithm::to_lower_copy(std::string(model)), details, "");
  std::vector<std::string> words = undated_words(std::regex_replace(plain, spelled_point, "$1.$2"));
  std::erase_if(words, [](const std::string& word) { return std::ranges::contains(unsaid, word); });
  // A setting follows the version. Before it, as in "mistral-medium-3", the word is the name's own.
  const auto version = std::ranges::find_if(words, is_number);
  words.erase(
      std::remove_if(version, words.end(),
                     [](const std::string& word) { return std::ranges::contains(settings, word); }),
      words.end());
  std::ranges::stable_partition(words, is_number);
  return fmt::format("{}", fmt::join(words, ""));
}

std::vector<std::string> model_terms(std::string_view model) {
  // A version means something only within its family.
  const std::string family = model_family(model);
  std::set<std::string> terms;
  std::string version;
  for (const std::string& word : undated_words(model)) {
    version = is_number(word) ? version + "." + word : "";
    terms.insert(version.empty() ? word : family + version);
  }
  return {terms.begin(), terms.end()};
}

std::optional<double> date_in_years(std::string_view date) {
  int year = 0;
  unsigned month = 0;
  unsigned day = 15;
  // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the widths rule out overflow.
  if (std::sscanf(std::string(date).c_str(), "%4d-%2u-%2u", &year, &month, &day) < 2) return {};
  const auto parsed = std::chrono::year(year) / month / day;
  if (!parsed.ok() || year < 1970) return {};
  return static_cast<double>(std::chrono::sys_days(parsed).time_since_epoch().count()) / 365.25;
}

}  // namespace fewrun
