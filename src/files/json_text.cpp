#include "files/json_text.hpp"

#include <algorithm>
#include <charconv>

#include "fewrun/json.hpp"
#include "files/tables/cells.hpp"

namespace fewrun {
namespace {

/// The length of the string that opens `text`; npos if it is cut off.
std::size_t json_string_length(std::string_view text) {
  std::size_t quote = 0;
  while ((quote = text.find('"', quote + 1)) != std::string_view::npos) {
    const std::size_t backslashes = quote - 1 - text.find_last_not_of('\\', quote - 1);
    if (backslashes % 2 == 0) return quote + 1;
  }
  return quote;
}

/// Returns 0xD800 if `text` starts with an escaped high surrogate, 0xDC00 for a low surrogate, and
/// some other value otherwise.
unsigned escaped_surrogate_half(std::string_view text) {
  unsigned unit = 0;
  if (text.size() >= 6 && text.starts_with("\\u"))
    std::from_chars(&text[2], &text[5] + 1, unit, 16);
  return unit & 0xFC00U;
}

void append_without_lone_surrogates(std::string& out, std::string_view string) {
  while (!string.empty()) {
    const unsigned half = escaped_surrogate_half(string);
    std::size_t length = string.front() == '\\' ? 2 : 1;
    if (half == 0xD800 && escaped_surrogate_half(string.substr(6)) == 0xDC00) {
      length = 12;
    } else if (half == 0xD800 || half == 0xDC00) {
      out += "\\ufffd";
      string.remove_prefix(6);
      continue;
    }
    length = std::min(length, string.size());
    out += string.substr(0, length);
    string.remove_prefix(length);
  }
}

}  // namespace

std::string_view take_json_token(std::string_view& text) {
  const std::size_t length = text.starts_with('"')
                                 ? json_string_length(text)
                                 : std::max({text.find_first_not_of(" \t\r\n"),
                                             text.find_first_of(" \t\r\n\"{}[],:"), 1UZ});
  const std::string_view token = text.substr(0, length);
  text.remove_prefix(token.size());
  return token;
}

bool is_comment_or_fence(std::string_view line) {
  return line.starts_with("```") || line.starts_with("//") || line.starts_with('#');
}

std::string_view without_comments_or_fences(std::string_view text) {
  text = trimmed_cell(text);
  while (is_comment_or_fence(text)) {
    text = trimmed_cell(text.substr(std::min(text.find_first_of("\r\n"), text.size())));
  }
  if (text.ends_with("```")) text.remove_suffix(3);
  return text;
}

bool starts_like_json(std::string_view text) {
  text = without_comments_or_fences(text);
  return text.starts_with('{') || text.starts_with('[');
}

std::string strict_json(std::string_view text) {
  std::string strict;
  strict.reserve(text.size());
  while (!text.empty()) {
    const std::string_view token = take_json_token(text);
    if (token.starts_with('"')) {
      append_without_lone_surrogates(strict, token);
    } else {
      strict += token == "NaN" || token == "Infinity" || token == "-Infinity" ? "null" : token;
    }
  }
  return strict;
}

long json_error_line(std::string_view text) {
  // simdjson, which reads the values, does not say where it stopped.
  const std::string strict = strict_json(text);
  std::size_t error_offset = strict.size();
  try {
    std::ignore = Json::parse(strict, [](int, Json::parse_event_t, Json&) { return false; });
  } catch (const Json::parse_error& error) {
    error_offset = error.byte - 1;
  } catch (const Json::out_of_range&) {
    error_offset = 0;  // A number overflowed a double, and the library gives no position.
  }
  return 1 + std::ranges::count(std::string_view(strict).substr(0, error_offset), '\n');
}

}  // namespace fewrun
