#include "files/json_files.hpp"

#include "fewrun/error.hpp"
#include "files/json_text.hpp"

namespace fewrun {
namespace {

/// The number of brackets that the line opens, minus the number that it closes.
long bracket_balance(std::string_view line) {
  long balance = 0;
  while (!line.empty()) {
    const std::string_view token = take_json_token(line);
    balance += (token == "{" || token == "[") - (token == "}" || token == "]");
  }
  return balance;
}

}  // namespace

std::string read_json_text(InputFile& file) {
  std::string text = file.read_all();
  const std::string_view json = without_comments_or_fences(text);
  const std::size_t start = json.empty() ? 0 : json.data() - text.data();
  text.resize(start + json.size());
  return std::move(text.erase(0, start));
}

void for_each_record(InputFile& file, const JsonVisitor& visit,
                     const std::function<void(const std::string&)>& on_error) {
  JsonDocument document;
  const auto visit_text = [&](std::string_view text, long line) {
    const std::string place = fmt::format("{}, line {}", file.name(), line);
    JsonValue root;
    try {
      root = document.parse(text, place);
    } catch (const Error& error) {
      if (!on_error) throw;
      return on_error(error.what());
    }
    if (!root.is_array()) return visit(root, place);
    long count = 0;
    for (const JsonValue item : root.items()) {
      visit(item, fmt::format("{}, item {}", file.name(), ++count));
    }
  };

  const bool indented = json_head(file).is_indented();
  std::string value;
  long first_line = 1;
  long depth = 0;
  bool any = false;
  file.for_each_line([&](std::string_view line, long number) {
    if (without_comments_or_fences(line).empty()) return;
    any = true;
    if (!indented) return visit_text(line, number);
    if (value.empty()) first_line = number;
    (value += line) += '\n';
    depth += bracket_balance(line);
    if (depth > 0) return;
    visit_text(value, first_line);
    value.clear();
  });
  if (!value.empty() || !any) visit_text(value, first_line);
}

}  // namespace fewrun
