#include "files/json_files.hpp"

#include <algorithm>
#include <vector>

#include "fewrun/error.hpp"

namespace fewrun {
namespace {

constexpr std::string_view json_spaces = " \t\r\n";

std::string_view without_code_fence(std::string_view text) {
  if (!text.starts_with("```")) return text;
  text.remove_prefix(std::min(text.find('\n'), text.size()));
  const std::size_t end = text.find_last_not_of(json_spaces) + 1;
  return text.substr(0, end).ends_with("```") ? text.substr(0, end - 3) : text;
}

/// Brackets opened less brackets closed, outside strings.
long bracket_balance(std::string_view line) {
  long balance = 0;
  for (std::size_t at = 0; at < line.size();) {
    balance += (line[at] == '{' || line[at] == '[') - (line[at] == '}' || line[at] == ']');
    at = line[at] == '"' ? json_string_end(line, at) : at + 1;
  }
  return balance;
}

}  // namespace

JsonKeys::JsonKeys(std::string_view head) {
  constexpr std::size_t deepest_path = 3;
  head = without_code_fence(head);
  const std::size_t start = head.find_first_not_of(json_spaces);
  cut_off_ = start == std::string_view::npos;
  if (cut_off_ || (head[start] != '{' && head[start] != '[')) return;
  array_ = head[start] == '[';

  std::vector<std::string_view> open_keys;  // The current key of each open object.
  std::string_view last_string;
  std::string path;
  const auto add_path = [&](std::string_view top) {
    path = top;
    for (std::size_t level = 1; level < open_keys.size(); ++level)
      (path += '.') += open_keys[level];
    paths_.insert(path);
  };
  long depth = 0;
  bool in_first_value = true;
  for (std::size_t at = start; at < head.size(); ++at) {
    const char letter = head[at];
    if (letter == '"') {
      const std::size_t end = json_string_end(head, at);
      if (end == std::string_view::npos) break;
      last_string = head.substr(at + 1, end - at - 2);
      at = end - 1;
    } else if (letter == '{' || letter == '[') {
      if (letter == '{') open_keys.emplace_back();
      ++depth;
    } else if (letter == '}' || letter == ']') {
      if (letter == '}' && !open_keys.empty()) open_keys.pop_back();
      if (--depth == 0) in_first_value = false;
    } else if (letter == ':' && !open_keys.empty() && open_keys.size() <= deepest_path) {
      open_keys.back() = last_string;
      add_path(open_keys.front());
      if (open_keys.size() == 2) add_path("*");
    } else if ((letter == '\n' || letter == '\r') && in_first_value) {
      indented_ = true;
    }
  }
  cut_off_ = depth > 0;
}

bool JsonKeys::has_any(std::initializer_list<std::string_view> paths) const {
  return std::ranges::any_of(paths, [&](std::string_view path) { return has(path); });
}

bool JsonKeys::has_all(std::initializer_list<std::string_view> paths) const {
  return std::ranges::all_of(paths, [&](std::string_view path) { return has(path); });
}

const JsonKeys& keys_of(const InputFile& file) {
  thread_local std::string head;
  thread_local JsonKeys keys(head);
  if (head != file.head()) {
    head = file.head();
    keys = JsonKeys(head);
  }
  return keys;
}

std::string read_json_text(InputFile& file) {
  std::string text = file.read_all();
  if (const std::string_view json = without_code_fence(text); json.size() < text.size())
    return std::string(json);
  return text;
}

void for_each_record(InputFile& file, const JsonVisitor& visit,
                     const std::function<void(const std::string&)>& on_fault) {
  JsonDocument document;
  const auto visit_text = [&](std::string_view text, long line) {
    const std::string place = fmt::format("{}, line {}", file.name(), line);
    JsonValue root;
    try {
      root = document.parse(text, place);
    } catch (const Error& error) {
      if (!on_fault) throw;
      return on_fault(error.what());
    }
    if (!root.is_array()) return visit(root, place);
    long count = 0;
    for (const JsonValue item : root.items()) {
      visit(item, fmt::format("{}, item {}", file.name(), ++count));
    }
  };

  const bool indented = keys_of(file).is_indented();
  std::string value;
  long first_line = 1;
  long depth = 0;
  bool any = false;
  file.for_each_line([&](std::string_view line, long number) {
    if (without_code_fence(line).find_first_not_of(json_spaces) == std::string_view::npos) return;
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
