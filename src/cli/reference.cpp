#include "cli/reference.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "cli/program.hpp"

namespace fewrun::cli {
namespace {

bool is_common(const Option& option) {
  return std::ranges::all_of(usages(), [&](const Usage& command) {
    return command.is_group || std::ranges::contains(command.options, option.names, &Option::names);
  });
}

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
    if (letter == '|' || letter == '<' || letter == '*') meaning += '\\';
    meaning += letter;
  }
  if (!option.choices.empty()) meaning += fmt::format(": `{}`", fmt::join(option.choices, "`, `"));
  std::string fallback = option.is_required ? "required" : "";
  if (!option.default_text.empty()) fallback = "`" + option.default_text + "`";
  return fmt::format("| `{}` | {} | {} |\n", option_usage(option), meaning, fallback);
}

std::string option_table(const Usage& command, bool common) {
  std::string rows;
  for (const Option& option : command.options) {
    if (is_common(option) == common) rows += option_row(option);
  }
  return rows.empty() ? "" : "\n| Argument | Meaning | Default |\n|---|---|---|\n" + rows;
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
  std::string text = "## Options of every command\n" + option_table(usages().front(), true);
  for (const Usage& command : usages()) {
    if (command.is_group) continue;
    text += fmt::format("\n## fewrun {}\n\n{}.\n\n```console\n{}\n```\n{}", command.name,
                        command.summary, command.example, option_table(command, false));
  }
  return text;
}

}  // namespace fewrun::cli
