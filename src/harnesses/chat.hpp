#pragma once

#include <string>

#include "files/json_value.hpp"
#include "harnesses/trace_builder.hpp"

// Chat messages in the dialects of OpenAI (chat and Responses), Anthropic, Gemini, OpenTelemetry,
// Inspect, AgentDojo and tau2, which differ in little but the names of their fields.
namespace fewrun::harnesses {

/// A string, or the text in a list of blocks. Images and other media are left out.
std::string content_text(JsonValue content);

/// Adds a tool call in any of these dialects, and returns the call's id.
std::string_view add_tool_call(TraceBuilder& trace, JsonValue call);

/// Adds one message of any role. It leaves the agent's turn open, since some logs spread one reply
/// over several messages.
void add_message(TraceBuilder& trace, JsonValue message);

/// Adds a list of messages. If none has a tool call, fenced shell blocks count as commands.
void add_conversation(TraceBuilder& trace, JsonValue messages);

}  // namespace fewrun::harnesses
