// Reads SWE-agent's trajectories, <output>/<task>/<task>.traj.
#include "fewrun/error.hpp"
#include "files/json_files.hpp"
#include "harnesses/chat.hpp"
#include "harnesses/readers.hpp"
#include "harnesses/run_fields.hpp"

namespace fewrun::harnesses {
namespace {

/// Every action is recorded as a bash call, since SWE-agent's own tools are shell commands too.
void add_swe_agent_step(TraceBuilder& trace, JsonValue step) {
  trace.agent_says(step["thought"].string());
  std::string action = step["action"].text();
  action.erase(action.find_last_not_of(" \r\n") + 1);
  if (!action.empty()) trace.call("", "bash", std::move(action));
  trace.result("", step["observation"].text());
}

void add_swe_agent_instruction(TraceBuilder& trace, JsonValue history) {
  for (const JsonValue message : history.items()) {
    if (message["is_demo"].is_true()) continue;
    if (message["role"].string() == "assistant") return;
    add_message(trace, message);
  }
}

bool is_swe_agent_trajectory(const InputFile& file) {
  const JsonHead& head = json_head(file);
  return file.path().extension() == ".traj" ||
         head.has_all({"trajectory.action", "trajectory.observation"}) ||
         head.has_all({"history.role", "history.agent"});
}

void read_swe_agent_trajectory(InputFile& file, Records& records) {
  read_trace_document(file, records, [&](JsonValue log, TraceBuilder& trace, Run& attempt) {
    if (!log["trajectory"].is_array()) fail("{}: it has no list of steps", file.name());
    add_swe_agent_instruction(trace, log["history"]);
    for (const JsonValue step : log["trajectory"].items()) add_swe_agent_step(trace, step);

    const JsonValue info = log["info"];
    const JsonValue totals = info["model_stats"];
    trace.add_tokens(totals["tokens_sent"].number(), totals["tokens_received"].number());
    trace.add_cost(totals["instance_cost"].number());
    trace.set_patch(info["submission"].string());
    set_exit_status_fault(attempt, info["exit_status"].string());

    attempt.task = file.path().stem().string();
    // SWE-agent's predictions use the output folder's name as the model's, so it names the system.
    if (folder_above(file.path()) == attempt.task) attempt.system = folder_above(file.path(), 2);
  });
}

}  // namespace

const Reader swe_agent_reader{is_swe_agent_trajectory, read_swe_agent_trajectory};

}  // namespace fewrun::harnesses
