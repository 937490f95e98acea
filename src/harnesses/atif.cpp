// Reads Harbor's <trial>/agent/trajectory.json, in the Agent Trajectory Interchange Format (ATIF).
#include "core/names.hpp"
#include "fewrun/error.hpp"
#include "files/json_files.hpp"
#include "harnesses/chat.hpp"
#include "harnesses/harbor.hpp"
#include "harnesses/readers.hpp"
#include "harnesses/run_fields.hpp"

namespace fewrun::harnesses {
namespace {

void add_atif_agent_step(TraceBuilder& trace, JsonValue step) {
  const std::vector<JsonValue> calls = step["tool_calls"].items();
  const std::vector<JsonValue> results = step["observation"]["results"].items();
  const std::string message = content_text(step["message"]);
  // Some agents log a tool's result as a step of its own, with the same text as its message.
  if (results.empty() || message != content_text(results.front()["content"])) {
    trace.agent_says(step["reasoning_content"].string());
    trace.agent_says(message);
  }
  std::string_view last_call = step["extra"]["tool_call_id"].string();
  for (const JsonValue call : calls) last_call = add_tool_call(trace, call);

  const JsonValue extra = step["extra"];
  const bool failed = extra["exec_status"].string() == "error" ||
                      extra.first_of({"exec_exit_code", "tool_result_is_error"}).is_true();
  for (const JsonValue result : results) {
    // One result for several calls is the terminal's screen after the last of them.
    std::string_view call = result["source_call_id"].string();
    if (call.empty() && results.size() == 1) call = last_call;
    trace.result(call, content_text(result["content"]), failed);
  }
  trace.end_turn();
}

void add_atif_totals(TraceBuilder& trace, JsonValue trajectory) {
  const auto total = [&](std::string_view name) {
    const auto stated = trajectory["final_metrics"][fmt::format("total_{}", name)].number();
    if (stated) return *stated;
    double sum = 0;
    for (const JsonValue step : trajectory["steps"].items()) {
      sum += step["metrics"][name].number().value_or(0);
    }
    return sum;
  };
  trace.add_tokens(total("prompt_tokens"), total("completion_tokens"));
  trace.add_cost(total("cost_usd"));
}

bool is_atif_trajectory(const InputFile& file) {
  const JsonHead& head = json_head(file);
  return head.has_all({"steps.step_id", "steps.source"}) ||
         (file.path().filename() == "trajectory.json" && folder_above(file.path()) == "agent" &&
          !head.has_any({"role", "messages", "action", "info"}));
}

void read_atif_trajectory(InputFile& file, Records& records) {
  read_trace_document(file, records, [&](JsonValue trajectory, TraceBuilder& trace, Run& attempt) {
    if (!trajectory["steps"].is_array()) fail("{}: it has no list of steps", file.name());
    for (const JsonValue step : trajectory["steps"].items()) {
      const std::string source = step["source"].label();
      if (source == "agent") add_atif_agent_step(trace, step);
      if (source == "user") trace.user_says(content_text(step["message"]));
      if (source == "system") trace.system_says(content_text(step["message"]));
    }
    add_atif_totals(trace, trajectory);
    const JsonValue agent = trajectory["agent"];
    attempt.system = agent_system_name(agent["name"].string(), agent["model_name"].string());
    record_harbor_system(records, folder_containing(file.path(), {"agent"}), attempt.system);
  });
}

}  // namespace

const Reader atif_reader{is_atif_trajectory, read_atif_trajectory};

}  // namespace fewrun::harnesses
