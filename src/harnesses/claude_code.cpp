// Reads Claude Code's session .jsonl files, and what it prints with --output-format stream-json.
#include <map>

#include "files/json_files.hpp"
#include "harnesses/chat.hpp"
#include "harnesses/readers.hpp"
#include "harnesses/run_fields.hpp"

namespace fewrun::harnesses {
namespace {

class ClaudeCodeSession {
 public:
  explicit ClaudeCodeSession(TraceBuilder& trace) : trace_(trace) {}

  void add_line(JsonValue line) {
    const std::string_view type = line["type"].string();
    if (type == "result") trace_.add_cost(line["total_cost_usd"].number());
    if ((type != "user" && type != "assistant") || line["isMeta"].is_true()) return;

    // A sub-agent's lines may be mixed into the session that started it. The first message decides
    // whether the file is a sub-agent's, and messages of the other kind are left out.
    const bool is_side = line["isSidechain"].is_true() || line["parent_tool_use_id"];
    if (!is_sub_agent_) is_sub_agent_ = is_side;
    const JsonValue message = line["message"];
    if (is_side == *is_sub_agent_) add_message(trace_, message);

    // Each line of a reply repeats the reply's usage so far, so only the last one counts.
    if (const JsonValue usage = message["usage"])
      usage_of_reply_[message["id"].text()] = usage.text();
  }

  void add_usage() {
    JsonDocument document;
    for (const auto& [reply, usage] : usage_of_reply_) trace_.add_usage(document.try_parse(usage));
  }

 private:
  TraceBuilder& trace_;
  std::optional<bool> is_sub_agent_;
  std::map<std::string, std::string> usage_of_reply_;
};

bool is_claude_code_session(const InputFile& file) {
  const JsonHead& head = json_head(file);
  return head.has("type") && head.has_any({"sessionId", "session_id"}) &&
         head.has_any({"message.role", "parentUuid", "operation"});
}

void read_claude_code_session(InputFile& file, Records& records) {
  read_trace_file(file, records, [&](TraceBuilder& trace, Run&) {
    ClaudeCodeSession session(trace);
    for_each_record(file, [&](JsonValue line, const std::string&) { session.add_line(line); });
    session.add_usage();
  });
}

}  // namespace

const Reader claude_code_reader{is_claude_code_session, read_claude_code_session};

}  // namespace fewrun::harnesses
