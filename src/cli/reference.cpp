#include "cli/reference.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "cli/program.hpp"

namespace fewrun::cli {
namespace {

std::string option_usage(const Option& option) {
  std::string usage = option.names;
  if (const std::size_t comma = usage.find(','); comma != std::string::npos) {
    usage.insert(comma + 1, " ");
  }
  if (!option.value_name.empty()) usage += " " + option.value_name;
  return option.arity == Arity::many ? usage + "..." : usage;
}

std::string option_row(const Option& option) {
  std::string meaning;
  for (const char letter : option.help) {
    if (letter == '<' || letter == '*') meaning += '\\';
    meaning += letter;
  }
  if (!option.choices.empty()) meaning += fmt::format(": `{}`", fmt::join(option.choices, "`, `"));
  if (!option.default_text.empty()) meaning += fmt::format(" (`{}`)", option.default_text);
  if (option.is_required && option.names.starts_with('-')) meaning += " (required)";
  return fmt::format("- `{}`: {}\n", option_usage(option), meaning);
}

/// Whether another command has the very same row, so that it is listed once for all.
bool is_shared(const Option& option) {
  const std::string row = option_row(option);
  return std::ranges::count_if(usages(), [&](const Usage& command) {
           return std::ranges::contains(command.options, row, option_row);
         }) > 1;
}

}  // namespace

Json reference_json() {
  Json listed = Json::array();
  for (const Usage& command : usages()) {
    Json options = Json::array();
    for (const Option& option : command.options) {
      options.push_back(
          {{"name", option.long_name()},
           {"help", option.help},
           {"takes_value", option.kind != Kind::flag},
           {"required", option.is_required},
           {"default", option.default_text.empty() ? Json() : Json(option.default_text)},
           {"choices", option.choices}});
    }
    listed.push_back({{"name", command.name},
                      {"summary", command.summary},
                      {"example", command.example},
                      {"options", options}});
  }
  return {{"commands", listed}};
}

std::string reference_markdown() {
  std::string text;
  std::set<std::string> shared_rows;
  for (const Usage& command : usages()) {
    if (command.is_group) continue;
    std::string rows;
    std::vector<std::string> shared;
    for (const Option& option : command.options) {
      if (!option.names.starts_with('-') || !is_shared(option)) {
        rows += option_row(option);
        continue;
      }
      shared_rows.insert(option_row(option));
      const auto has_it = [&](const Usage& other) {
        return other.is_group || std::ranges::contains(other.options, option.names, &Option::names);
      };
      if (!std::ranges::all_of(usages(), has_it)) shared.push_back(option.long_name());
    }
    if (!shared.empty())
      rows += fmt::format("- [Shared](#shared-flags): `{}`\n", fmt::join(shared, "`, `"));
    text += fmt::format("## fewrun {}\n\n{}: `{}`\n\n{}{}", command.name, command.summary,
                        command.example, rows, rows.empty() ? "" : "\n");
  }
  return fmt::format(
      "{}## Shared flags\n\nEvery command takes `--json`, `--seed` and `--threads`.\n\n{}", text,
      fmt::join(shared_rows, ""));
}

}  // namespace fewrun::cli
