// Reads mini-swe-agent's trajectories, <task>.traj.json.
#include "fewrun/error.hpp"
#include "files/json_files.hpp"
#include "harnesses/chat.hpp"
#include "harnesses/readers.hpp"
#include "harnesses/run_fields.hpp"

namespace fewrun::harnesses {
namespace {

constexpr std::string_view mini_trajectory_suffix = ".traj.json";

bool is_mini_swe_agent_trajectory(const InputFile& file) {
  const JsonHead& head = json_head(file);
  if (head.has_any({"trajectory_format", "info.mini_version"})) return true;
  if (head.has_any({"role", "trajectory"})) return false;
  return head.has("messages.extra.response") || head.has_all({"messages", "info.model_stats"}) ||
         file.path().string().ends_with(mini_trajectory_suffix);
}

void read_mini_swe_agent_trajectory(InputFile& file, Records& records) {
  read_trace_document(file, records, [&](JsonValue log, TraceBuilder& trace, Run& attempt) {
    if (!log["messages"].is_array()) fail("{}: it has no list of messages", file.name());
    add_conversation(trace, log["messages"]);
    for (const JsonValue message : log["messages"].items()) {
      trace.add_usage(message["usage"] ? message["usage"] : message["extra"]["response"]["usage"]);
    }
    const JsonValue info = log["info"];
    trace.add_cost(info["model_stats"]["instance_cost"].number());
    // After an exception, "submission" holds the error message and not a patch.
    if (!info["traceback"]) trace.set_patch(info["submission"].string());
    set_exit_status_fault(attempt, info["exit_status"].string(), info["exception_str"].string());
    if (const JsonValue config = info["config"]) {
      Settings settings = settings_among(
          config["agent"], {"step_limit", "cost_limit", "system_template", "instance_template"});
      add_settings(settings, "", config["model"]["model_kwargs"]);
      records.state_setup({.settings = std::move(settings)});
    }

    attempt.task = log["instance_id"].text();
    const std::string name = file.path().filename().string();
    if (attempt.task.empty() && name.ends_with(mini_trajectory_suffix)) {
      attempt.task = name.substr(0, name.size() - mini_trajectory_suffix.size());
    }
    // The system is named after the model alone, to match the predictions and the grader's reports.
    attempt.system = info["config"]["model"]["model_name"].text();
    if (!attempt.system.empty()) {
      records.add_system(
          {.name = attempt.system, .model = attempt.system, .harness = "mini-swe-agent"});
    }
  });
}

}  // namespace

const Reader mini_swe_agent_reader{is_mini_swe_agent_trajectory, read_mini_swe_agent_trajectory};

}  // namespace fewrun::harnesses
