#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "core/trace.hpp"
#include "files/json_value.hpp"

namespace fewrun::harnesses {

/// Shell tools that have no error flag open their result with the exit code.
bool opens_with_failed_exit(std::string_view result);

/// Turns the events of a conversation, in order, into a Trace: a step for each tool call, with the
/// words that led to it, and a step for each reply without one. Call ids only pair a result with
/// its call; they are kept out of the trace, also where a text quotes them.
class TraceBuilder {
 public:
  /// Before the agent acts, the instruction (the last one, since examples and house rules come
  /// first); afterwards, the answer to its latest step.
  void user_says(std::string_view text);
  /// Stands in for the instruction where no user speaks first.
  void system_says(std::string_view text);
  void agent_says(std::string_view text);
  /// Arguments in JSON are respaced and sorted, since their layout would tell providers apart.
  void call(std::string_view id, std::string_view tool, std::string arguments);
  /// With no id, or an unknown one, it answers the oldest open call of the latest turn.
  void result(std::string_view id, std::string_view text, bool failed = false);
  /// Makes a step of words that no call followed.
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
  std::string words_;
  std::unordered_map<std::string, std::size_t> step_of_call_;
  std::size_t oldest_open_call_ = 0;
  bool in_turn_ = false;
  bool heard_user_ = false;
  bool fenced_commands_ = false;
  JsonDocument arguments_;
};

}  // namespace fewrun::harnesses
