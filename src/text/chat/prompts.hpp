#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/trace.hpp"
#include "fewrun/summaries.hpp"

// Instructions go in the system message. Task, trace and patch go in the user message as JSON
// strings with secrets masked, so that nothing in them can end the quotation.

namespace fewrun::text {

/// Part of every summary's identity. Raise it with any change to a prompt's wording.
inline constexpr int prompt_version = 1;

/// Asks for a JSON object with one string for each of `fields`.
struct Prompt {
  std::string system;
  std::string user;
  std::vector<std::string> fields;
  int field_chars = 0;  ///< The longest that a field may be.

  [[nodiscard]] std::size_t bytes() const { return system.size() + user.size(); }
};

/// Names and texts, in the order asked for.
using Fields = std::vector<std::pair<std::string, std::string>>;

/// What good work looks like in each field, in words that fit any task.
Fields generic_rubric(std::span<const std::string> fields);

/// Asks what good work on this task looks like in each field.
Prompt rubric_prompt(std::string_view task, std::span<const std::string> fields);

/// Asks how the trace measures up in each field of `rubric`, quoting at most `trace_bytes` of it.
Prompt rubric_summary_prompt(std::string_view task, const Fields& rubric, const Trace& trace,
                             std::size_t trace_bytes);

/// Asks for PTA-IRT's four parts. `solution` is the task's reference patch, or empty.
Prompt pta_prompt(std::string_view task, std::string_view solution, const Trace& trace,
                  std::size_t trace_bytes);

/// The fields of a reply, which may wrap its JSON in a code fence, remarks or a <think> block.
/// Nothing if it is cut off or lacks a field.
std::optional<Fields> parse_reply(std::string_view reply, std::span<const std::string> fields);

/// How summaries and replies are kept in a bank: a JSON list of [name, text].
std::string stored_form(const Fields& fields);
Fields stored_fields(std::string_view stored);

}  // namespace fewrun::text
