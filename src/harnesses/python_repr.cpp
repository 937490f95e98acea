#include "harnesses/python_repr.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "files/json_value.hpp"

namespace fewrun::harnesses {
namespace {

/// Consumes the quoted string at the front of `text`.
std::string python_string_as_json(std::string_view& text) {
  std::string json = "\"";
  std::size_t at = 1;
  for (; at < text.size() && text[at] != text.front(); ++at) {
    if (text[at] != '\\' || at + 1 == text.size()) {
      json += text[at] == '"' ? std::string("\\\"") : std::string{text[at]};
      continue;
    }
    const char escaped = text[++at];
    if (escaped == '\'') {
      json += escaped;
    } else if (escaped == 'x') {
      json += "\\u00";
    } else {
      (json += escaped == 'U' ? "\\\\" : "\\") += escaped;
    }
  }
  text.remove_prefix(std::min(at + 1, text.size()));
  return json + '"';
}

/// Consumes one argument, and the comma or parenthesis that ends it.
std::string python_argument_as_json(std::string_view& text) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 3> constants{
      {{"None", "null"}, {"True", "true"}, {"False", "false"}}};
  std::string json;
  for (int depth = 0; !text.empty();) {
    const char letter = text.front();
    const auto constant = std::ranges::find_if(
        constants, [&](const auto& entry) { return text.starts_with(entry.first); });
    if (letter == '\'' || letter == '"') {
      json += python_string_as_json(text);
    } else if (constant != constants.end()) {
      json += constant->second;
      text.remove_prefix(constant->first.size());
    } else {
      text.remove_prefix(1);
      if (depth == 0 && (letter == ',' || letter == ')')) break;
      depth += std::string_view("([{").contains(letter) - std::string_view(")]}").contains(letter);
      if (letter != ' ') json += letter;
    }
  }
  return json;
}

}  // namespace

std::string python_argument(std::string_view repr, std::string_view name) {
  repr.remove_prefix(repr.find('(') + 1);
  const std::string prefix = std::string(name) + '=';
  while (!repr.empty()) {
    std::string argument = python_argument_as_json(repr);
    if (!argument.starts_with(prefix)) continue;
    argument.erase(0, prefix.size());
    JsonDocument document;
    const JsonValue value = document.try_parse(argument);
    return value ? value.text() : argument;
  }
  return {};
}

}  // namespace fewrun::harnesses
