#pragma once

#include <string>
#include <string_view>

// The text around and inside users' JSON, before it is parsed.

namespace fewrun {

/// Removes the first token from `text` and returns it: a string with its quotes, one of `{}[],:`,
/// a run of white space, or a bare word such as a number. A string that is cut off runs to the end.
std::string_view take_json_token(std::string_view& text);

/// Whether a line is a comment or a Markdown code fence, as found around pasted JSON.
bool is_json_remark(std::string_view line);

/// The text without leading blank lines and remarks, and without a closing code fence.
std::string_view without_json_remarks(std::string_view text);

/// Whether the text, remarks aside, starts with an object or an array.
bool starts_like_json(std::string_view text);

/// Python's JSON made standard: NaN and Infinity become null, and half a surrogate pair U+FFFD.
std::string strict_json(std::string_view text);

/// The line, from 1, at which a text stops being JSON.
long json_fault_line(std::string_view text);

}  // namespace fewrun
