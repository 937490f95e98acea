#include "live/command_template.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

#include "core/names.hpp"
#include "core/random.hpp"
#include "fewrun/error.hpp"
#include "fewrun/json.hpp"
#include "fewrun/task_flags.hpp"
#include "harnesses/run_templates.hpp"

namespace fewrun::live {
namespace {

bool skip_line_continuation(std::string_view& rest) {
  if (!rest.starts_with("\\\n")) return false;
  rest.remove_prefix(2);
  return true;
}

/// Moves text from the front of `rest` to `word`, up to the closing quote. The caller has already
/// consumed the opening quote.
void take_quoted(std::string_view& rest, char quote, std::string& word) {
  while (!rest.empty() && rest.front() != quote) {
    if (quote == '"' && skip_line_continuation(rest)) continue;
    const bool escape = quote == '"' && rest.size() > 1 && rest[0] == '\\' &&
                        std::string_view("\"\\$`").contains(rest[1]);
    if (escape) rest.remove_prefix(1);
    word += rest.front();
    rest.remove_prefix(1);
  }
  if (rest.empty()) fail("the command has a {} that is never closed", quote);
  rest.remove_prefix(1);
}

bool is_assignment(std::string_view word) {
  const std::size_t equals = word.find('=');
  return equals != std::string_view::npos && equals > 0 &&
         std::ranges::all_of(word.substr(0, equals), [](unsigned char letter) {
           return std::isalnum(letter) != 0 || letter == '_';
         });
}

/// Fills placeholders in one pass, so that a value which looks like a placeholder is left as it is.
std::string fill_word(std::string_view word, const Placeholders& values) {
  std::vector<std::pair<std::string_view, std::string_view>> table{{"{task}", values.task},
                                                                   {"{out}", values.out.native()},
                                                                   {"{name}", values.name},
                                                                   {"{grading}", values.grading}};
  for (const Setting& setting : values.settings)
    table.emplace_back(setting.placeholder, setting.value);
  std::string filled;
  while (!word.empty()) {
    const std::string_view escaped = word.starts_with('\\') ? braced_name(word.substr(1)) : "";
    const auto found = std::ranges::find_if(
        table, [&](const auto& entry) { return word.starts_with(entry.first); });
    if (!escaped.empty()) {
      filled += escaped;
      word.remove_prefix(1 + escaped.size());
    } else {
      filled += found == table.end() ? word.substr(0, 1) : found->second;
      word.remove_prefix(found == table.end() ? 1 : found->first.size());
    }
  }
  return filled;
}

bool names_any_flag(const Words& arguments, const Words& flags) {
  return std::ranges::any_of(arguments, [&](const std::string& word) {
    return std::ranges::contains(flags, word.substr(0, word.find('=')));
  });
}

}  // namespace

Words split_command(std::string_view line) {
  Words words;
  bool in_word = false;
  while (!line.empty()) {
    if (skip_line_continuation(line)) continue;
    const char letter = line.front();
    line.remove_prefix(1);
    if (std::isspace(static_cast<unsigned char>(letter)) != 0) {
      in_word = false;
      continue;
    }
    if (std::string_view("|&;<>").contains(letter)) {
      fail(
          "the command has an unquoted '{}', but no shell runs it: quote it, use a script, or "
          "write sh -c '... \"$FEWRUN_TASK\" ...'",
          letter);
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (letter == '\'' || letter == '"') {
      take_quoted(line, letter, words.back());
    } else if (letter == '\\' && !line.empty()) {
      words.back() += line.front();
      line.remove_prefix(1);
    } else {
      words.back() += letter;
    }
  }
  return words;
}

std::string_view braced_name(std::string_view text) {
  const std::size_t open = std::min(text.find_first_not_of('{'), text.size());
  const auto* const end =
      std::find_if_not(text.begin() + open, text.end(), [](unsigned char letter) {
        return std::isalnum(letter) != 0 || letter == '_' || letter == '-';
      });
  const std::string_view name(text.begin() + open, end);
  if (open == 0 || is_all_digits(name) ||
      !text.substr(open + name.size()).starts_with(std::string(open, '}')))
    return {};
  return text.substr(0, name.size() + 2 * open);
}

bool is_own_placeholder(std::string_view name) {
  constexpr auto names = std::to_array<std::string_view>(
      {"task", "out", "name", "grading", "select", "benchmark", "candidate"});
  return std::ranges::contains(names, normalized_name(name));
}

std::string command_hash(const Words& words) {
  return fmt::format("{:016x}", stable_hash(json_text(words)));
}

Words fill_template(const Words& words, const Placeholders& values, std::string_view harness) {
  Words filled;
  if (!words.empty() && is_assignment(words.front())) filled.emplace_back("env");
  for (const std::string& word : words) {
    if (word != "{select}") {
      filled.push_back(fill_word(word, values));
      continue;
    }
    const TaskFlags flags = task_flags(
        harness, values.batch.empty() ? std::span(&values.task, 1) : std::span(values.batch),
        {.benchmark = values.benchmark, .list_file = values.out / "fewrun-selected.ids"});
    filled.insert(filled.end(), flags.words.begin(), flags.words.end());
  }
  return filled;
}

TaskCommand harness_command(std::string_view harness, const Words& arguments,
                            std::string_view model, Words grade, std::string_view benchmark) {
  const std::string name = task_flag_format(harness);
  // Where the user names the data set, the template's own is overridden and any will do.
  const bool names_data_set = names_any_flag(arguments, split_command(data_set_flags));
  const HarnessTemplate found =
      harness_template(name, names_data_set && !has_benchmark_flags(benchmark) ? "" : benchmark);
  if (found.needs_grader && grade.empty()) {
    fail("{} writes a patch but no score: give {}, a command that grades what is in {{out}}", name,
         option_name("grade_cmd"));
  }
  Words words = split_command(found.before);
  const auto before = std::ssize(words);
  words.append_range(arguments);
  const Words model_flags = split_command(found.model_flags);
  if (!model.empty() && !model_flags.empty() && !names_any_flag(arguments, model_flags)) {
    words.insert(words.end(), {model_flags.front(), std::string(model)});
  }
  words.append_range(split_command(found.after));
  TaskCommand command{.run = words,
                      .grade = std::move(grade),
                      .harness = name,
                      .identity = words,
                      .batch = found.batch};
  command.run.insert_range(command.run.begin() + before, split_command(found.implied));
  return command;
}

}  // namespace fewrun::live
