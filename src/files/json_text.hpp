#pragma once

#include <string>
#include <string_view>

// Helpers that work on the text of users' JSON before it is parsed.

namespace fewrun {

/// Removes the first token from `text` and returns it: a string with its quotes, one of `{}[],:`,
/// a run of white space, or a bare word such as a number. A string that is cut off runs to the end.
std::string_view take_json_token(std::string_view& text);

/// Whether a line is a comment or a Markdown code fence, as found around pasted JSON.
bool is_comment_or_fence(std::string_view line);

/// The text without leading blank lines, comments and code fences, and without a closing fence.
std::string_view without_comments_or_fences(std::string_view text);

/// Whether the text starts with an object or an array, after any comments and code fences.
bool starts_like_json(std::string_view text);

/// Converts Python's JSON to standard JSON: NaN and Infinity become null, and a lone surrogate
/// becomes U+FFFD.
std::string strict_json(std::string_view text);

/// The number, from 1, of the line with the first syntax error.
long json_error_line(std::string_view text);

}  // namespace fewrun
