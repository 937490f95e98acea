// Reads AgentDojo's run logs: one JSON file for each task, with its messages and `utility` score.
#include "fewrun/error.hpp"
#include "files/json_files.hpp"
#include "harnesses/chat.hpp"
#include "harnesses/readers.hpp"
#include "harnesses/run_fields.hpp"

namespace fewrun::harnesses {
namespace {

bool is_agentdojo_run(const InputFile& file) {
  return json_head(file).has_any({"user_task_id", "pipeline_name"}) &&
         json_head(file).has_any({"messages", "suite_name"});
}

void read_agentdojo_run(InputFile& file, Records& records) {
  read_trace_document(file, records, [&](JsonValue log, TraceBuilder& trace, Run& attempt) {
    if (!log["messages"].is_array()) fail("{}: it has no list of messages", file.name());
    for (const JsonValue message : log["messages"].items()) add_message(trace, message);
    attempt.score = unit_score(log["utility"], file.name());

    // AgentDojo's own layout is <pipeline>/<suite>/<task>/<attack>/<injection>.json. Anywhere
    // else, the path names the run. The pipeline name inside is "local" for every local model.
    const std::string task = log["user_task_id"].text();
    if (folder_above(file.path(), 2) != task) return;
    attempt.system = folder_above(file.path(), 4);
    attempt.task = fmt::format("{}__{}", log["suite_name"].string(), task);
    attempt.benchmark = "agentdojo";
    attempt.benchmark_version = log["benchmark_version"].text();
    if (const JsonValue attack = log["attack_type"]) {
      attempt.benchmark += "-" + attack.text();
      attempt.task += "__" + log["injection_task_id"].text();
    } else if (task.starts_with("injection")) {
      attempt.benchmark += "-injection-tasks";
    }
  });
}

}  // namespace

const Reader agentdojo_reader{is_agentdojo_run, read_agentdojo_run};

}  // namespace fewrun::harnesses
