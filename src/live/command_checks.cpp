#include "live/command_checks.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "core/names.hpp"
#include "fewrun/error.hpp"
#include "live/command_template.hpp"

namespace fewrun::live {
namespace {

void check_placeholders(const Words& words, std::span<const Setting> settings) {
  Words known{"{task}", "{out}", "{name}", "{grading}"};
  for (const Setting& setting : settings) known.push_back(setting.placeholder);
  const auto refuse = [&](std::string_view found) {
    fail(
        "the command has {0}, which is no placeholder; those are {1} and, as a word of its own, "
        "{{select}}{2}",
        found, fmt::join(known, ", "),
        braced_name(found).empty() ? "" : fmt::format(". To pass it as text, write '\\{}'", found));
  };
  const bool names_task = std::ranges::any_of(words, [](const std::string& word) {
    return word.contains("{task}") || word == "{select}" || word.contains("FEWRUN_TASK");
  });
  for (const std::string_view word : words) {
    if (word == "{select}") continue;
    // No shell expands the first, and the others are the habits of xargs and of Python.
    if (word.starts_with("$FEWRUN_") && !word.contains(' ')) refuse(word);
    if (!names_task && (word == "{}" || word == "{0}")) refuse(word);
    for (std::size_t at = 0; (at = word.find('{', at)) != std::string_view::npos;) {
      const std::string_view found = braced_name(word.substr(at));
      const char before = at > 0 ? word[at - 1] : ' ';
      at += std::max(found.size(), 1UZ);
      // A shell's variable, or a program that a script quotes, as in awk '{print}'.
      const bool is_code = before == '$' || (names_task && (before == '\'' || before == '"') &&
                                             !found.contains("{task}"));
      if (!found.empty() && before != '\\' && !is_code && !std::ranges::contains(known, found))
        refuse(found);
    }
  }
}

/// Whether the word is surely run as a script: it comes after ssh, or after a -c and any options.
bool is_script(const Words& words, std::size_t at) {
  const std::span before = std::span(words).first(at);
  const auto is_ssh = [](const std::string& word) {
    return std::filesystem::path(word).filename() == "ssh";
  };
  if (std::ranges::any_of(before, is_ssh)) return true;
  while (at-- > 0) {
    const std::string& word = words[at];
    const bool is_option = word.starts_with('-') || word.starts_with('+');
    if (word == "--command" ||
        (word.starts_with('-') && !word.starts_with("--") && word.contains('c')))
      return true;
    if (!is_option && !(at > 0 && words[at - 1].starts_with('-') && words[at - 1].ends_with('o')))
      break;  // As in -o pipefail.
  }
  return false;
}

/// Any word with spaces may be a script to some program. It may also be a prompt, so it is refused
/// only a value that could run a command of its own.
void check_pasting(const Words& words, std::string_view placeholder, std::string_view variable,
                   std::span<const std::string> values) {
  for (std::size_t at = 0; at < words.size(); ++at) {
    if (!words[at].contains(placeholder)) continue;
    const bool in_script = is_script(words, at);
    if (!in_script && words[at].find_first_of(" \t\n") == std::string::npos) continue;
    for (const std::string& value : values) {
      if (in_script ? shell_quoted(value) == value
                    : value.find_first_of("$`;|&<>\n") == std::string::npos)
        continue;
      fail(
          "the command pastes {} into what may be a shell script, which would interpret '{}': "
          "write \"${}\" there instead, or pass it as an argument of its own",
          placeholder, value, variable);
    }
  }
}

}  // namespace

void check_command(const TaskCommand& command, std::span<const std::string> task_ids,
                   const std::filesystem::path& folder, std::span<const Setting> settings) {
  if (command.run.empty()) fail("the command is empty");
  const auto names_task = [](const std::string& word) { return word.contains("{task}"); };
  if (command.batch > 1 && (!std::ranges::contains(command.run, "{select}") ||
                            std::ranges::any_of(command.run, names_task)))
    fail("{} needs a command with {{select}}, and without {{task}}", option_name("batch"));
  for (const Words* words : {&command.run, &command.grade}) {
    check_placeholders(*words, settings);
    if (std::ranges::contains(*words, "{select}")) {
      if (command.harness.empty())
        fail("{{select}} needs {}, to say whose flags to write", option_name("harness"));
      task_flag_format(command.harness);
    }
    check_pasting(*words, "{task}", "FEWRUN_TASK", task_ids);
    check_pasting(*words, "{out}", "FEWRUN_OUT", std::array{absolute(folder).string()});
    for (const auto& [placeholder, variable, value] : settings)
      check_pasting(*words, placeholder, variable, std::span(&value, 1));
  }
}

}  // namespace fewrun::live
