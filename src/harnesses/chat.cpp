#include "harnesses/chat.hpp"

#include <algorithm>

#include "harnesses/python_repr.hpp"

namespace fewrun::harnesses {
namespace {

bool is_call_block(JsonValue block) {
  const std::string_view type = block["type"].string();
  return type.ends_with("_call") || type.ends_with("tool_use");
}

/// Gemini puts a call under a key of its part.
JsonValue call_in_part(JsonValue part) { return part.first_of({"function_call", "functionCall"}); }

bool is_result_block(JsonValue block) {
  const std::string_view type = block["type"].string();
  return type.ends_with("tool_result") || type.ends_with("_call_output") ||
         type == "tool_call_response";
}

std::vector<JsonValue> message_blocks(JsonValue message) {
  const JsonValue content = message.first_of({"content", "parts"});
  return content.is_array() ? content.items() : std::vector{content};
}

void add_tool_result(TraceBuilder& trace, JsonValue result) {
  const JsonValue error = result["error"];
  const JsonValue value = result.first_of({"content", "output", "response", "result"});
  std::string text = content_text(value);
  if (text.empty() && value.is_object()) text = value.text();
  const std::string_view error_message = (error.is_object() ? error["message"] : error).string();
  if (text.empty()) text = error_message;
  trace.result(result.first_of({"tool_call_id", "tool_use_id", "call_id", "id"}).string(), text,
               result["is_error"].is_true() || error.is_true() || !error_message.empty());
}

/// Some agents log the Anthropic client's blocks with Python's str().
void add_agent_string(TraceBuilder& trace, std::string_view text) {
  if (text.starts_with("ToolUseBlock(")) {
    trace.call(python_argument(text, "id"), python_argument(text, "name"),
               python_argument(text, "input"));
  } else if (text.starts_with("TextBlock(")) {
    trace.agent_says(python_argument(text, "text"));
  } else if (text.starts_with("ThinkingBlock(")) {
    trace.agent_says(python_argument(text, "thinking"));
  } else {
    trace.agent_says(text);
  }
}

void add_agent_message(TraceBuilder& trace, JsonValue message) {
  trace.agent_says(message.first_of({"reasoning_content", "reasoning"}).string());
  for (const JsonValue block : message_blocks(message)) {
    if (block.is_string()) {
      add_agent_string(trace, block.string());
    } else if (const JsonValue call = call_in_part(block)) {
      add_tool_call(trace, call);
    } else if (is_call_block(block)) {
      add_tool_call(trace, block);
    } else if (is_result_block(block)) {
      add_tool_result(trace, block);
    } else {
      trace.agent_says(content_text(block));
    }
  }
  for (const JsonValue call : message["tool_calls"].items()) add_tool_call(trace, call);
  if (const JsonValue call = message["function_call"]) add_tool_call(trace, call);
}

void add_user_message(TraceBuilder& trace, JsonValue message) {
  std::string text;
  for (const JsonValue block : message_blocks(message)) {
    if (const JsonValue result = block.first_of({"function_response", "functionResponse"})) {
      add_tool_result(trace, result);
    } else if (is_result_block(block)) {
      add_tool_result(trace, block);
    } else {
      text += (text.empty() ? "" : "\n") + content_text(block);
    }
  }
  trace.user_says(text);
}

bool has_tool_call(JsonValue message) {
  return message["tool_calls"].front() || message["function_call"] || is_call_block(message) ||
         std::ranges::any_of(
             message_blocks(message),
             [](JsonValue block) { return is_call_block(block) || call_in_part(block); }) ||
         std::ranges::any_of(message["output"].items(), is_call_block);
}

}  // namespace

std::string content_text(JsonValue content) {
  if (content.is_object()) {
    // Redacted reasoning is encrypted text that would reveal its provider, so only the summary is
    // kept.
    if (content["redacted"].is_true()) return content_text(content["summary"]);
    const JsonValue text =
        content.first_of({"text", "thinking", "reasoning", "content", "summary"});
    return text ? content_text(text) : "";
  }
  if (!content.is_array()) return content.text();
  std::string text;
  for (const JsonValue block : content.items()) {
    const std::string part = content_text(block);
    text += text.empty() || part.empty() ? part : "\n" + part;
  }
  return text;
}

std::string_view add_tool_call(TraceBuilder& trace, JsonValue call) {
  const JsonValue function = call["function"].is_object() ? call["function"] : call;
  const std::string_view id = call.first_of({"call_id", "tool_call_id", "id"}).string();
  trace.call(id, function.first_of({"name", "function", "function_name", "type"}).string(),
             function.first_of({"arguments", "args", "input", "action"}).text());
  return id;
}

void add_message(TraceBuilder& trace, JsonValue message) {
  const std::string role = message["role"].label();
  if (role == "assistant" || role == "model") {
    add_agent_message(trace, message);
  } else if (role == "user" || (role == "tool" && message["parts"])) {
    add_user_message(trace, message);
  } else if (role == "system" || role == "developer") {
    trace.system_says(content_text(message.first_of({"content", "parts"})));
  } else if (role == "tool" || role == "function" || is_result_block(message)) {
    add_tool_result(trace, message);
  } else if (is_call_block(message)) {
    add_tool_call(trace, message);
  } else if (message["type"].string() == "reasoning") {
    trace.agent_says(content_text(message.first_of({"content", "summary"})));
  } else if (message["object"].string() == "response") {
    for (const JsonValue item : message["output"].items()) add_message(trace, item);
  }
}

void add_conversation(TraceBuilder& trace, JsonValue messages) {
  const std::vector<JsonValue> list = messages.items();
  if (std::ranges::none_of(list, has_tool_call)) trace.read_fenced_commands();
  for (const JsonValue message : list) add_message(trace, message);
}

}  // namespace fewrun::harnesses
