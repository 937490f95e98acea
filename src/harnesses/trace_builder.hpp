#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "core/trace.hpp"
#include "files/json_value.hpp"

namespace fewrun::harnesses {

/// Whether a tool's result starts with a non-zero exit code, such as "Exit code: 1". Shell tools
/// that have no error flag report failure in this way.
bool opens_with_failed_exit(std::string_view result);

/// Turns the events of a conversation, in order, into a Trace. Each tool call becomes a step, with
/// the text before it as its reasoning, and so does each reply without a call. Call ids only pair a
/// result with its call; they are kept out of the trace, even where a text quotes them.
class TraceBuilder {
 public:
  /// Before the agent's first step, sets the instruction. The last such message wins, since
  /// examples and general rules come first. Afterwards, appends to the result of the latest step.
  void user_says(std::string_view text);
  /// A system prompt serves as the instruction if no user message comes before the first step.
  void system_says(std::string_view text);
  void agent_says(std::string_view text);
  /// Adds a tool call. JSON arguments are rewritten compactly with sorted keys, since their
  /// formatting would reveal the provider.
  void call(std::string_view id, std::string_view tool, std::string arguments);
  /// Adds a tool's result to the call with this id. If the id is empty or unknown, it goes to the
  /// oldest unanswered call of the latest turn.
  void result(std::string_view id, std::string_view text, bool failed = false);
  /// Ends the agent's turn. Text that no call followed joins the reasoning of the turn's last step,
  /// or becomes a step of its own if the turn has none.
  void end_turn();

  /// For agents without tool calls, whose commands are fenced shell blocks in their replies.
  void read_fenced_commands() { fenced_commands_ = true; }

  /// All three add to the totals. Zero means that the harness did not know.
  void add_tokens(std::optional<double> input, std::optional<double> output);
  void add_usage(JsonValue provider_usage);
  void add_cost(std::optional<double> cost_usd);

  void set_patch(std::string_view patch) { trace_.patch = patch; }

  Trace finish();

 private:
  void add_step(std::string_view tool, std::string arguments);

  Trace trace_;
  std::string pending_text_;
  std::unordered_map<std::string, std::size_t> step_of_call_;
  std::size_t oldest_open_call_ = 0;
  bool in_turn_ = false;
  bool has_user_instruction_ = false;
  bool fenced_commands_ = false;
  JsonDocument arguments_;
};

}  // namespace fewrun::harnesses
