// Reads OpenHands' output.jsonl, output_errors.jsonl and output.critic_attempt_<n>.jsonl, which
// have one run per line, and saved lists of its events.
#include <map>

#include "files/json_files.hpp"
#include "harnesses/openhands_events.hpp"
#include "harnesses/readers.hpp"
#include "harnesses/run_fields.hpp"

namespace fewrun::harnesses {
namespace {

/// Totals each task's cost over its attempts: output.jsonl keeps only the one that the critic rated
/// best, but all were paid for. An error counts only if every attempt at the task had one.
struct OpenHandsSpending : Pending {
  struct Task {
    Run attempt;
    std::shared_ptr<const Origin> origin;
    double kept_cost = 0;
    double cost_of_attempts = 0;
    std::string error;
    bool ran_without_error = false;
  };
  std::map<std::pair<std::filesystem::path, std::string>, Task> by_output_and_task;

  void finish(Records& records) override {
    for (auto& [key, task] : by_output_and_task) {
      task.attempt.cost_usd = known_cost(std::max(task.kept_cost, task.cost_of_attempts));
      if (!task.ran_without_error) set_fault(task.attempt, classify_fault(task.error), task.error);
      records.set_origin(task.origin);
      records.add_ungraded_run(std::move(task.attempt), nullptr);
    }
  }
};

bool is_critic_attempt(const std::filesystem::path& file) {
  return file.filename().string().contains(".critic_attempt_");
}

/// A key shared by the files of one run: <folder>/output for output.jsonl, output_errors.jsonl and
/// output.critic_attempt_2.jsonl.
std::filesystem::path openhands_output_of(const std::filesystem::path& file) {
  const std::string stem = file.stem().string();
  return file.parent_path() /
         stem.substr(0, std::min(stem.find(".critic_attempt_"), stem.rfind("_errors")));
}

/// The verdict in the row itself, if any. Benchmarks that grade during the run each store it in a
/// different field.
JsonValue openhands_verdict(JsonValue row) {
  const JsonValue result = row["test_result"];
  for (const JsonValue verdict :
       {row["report"]["resolved"], result["report"]["resolved"],
        result.first_of({"resolved", "score"}), row.first_of({"correct", "success"})}) {
    if (verdict) return verdict;
  }
  return {};
}

Run openhands_attempt(JsonValue row, Records& records) {
  const JsonValue metadata = row["metadata"];
  const JsonValue llm = metadata.first_of({"llm", "llm_config"});
  const std::string_view model = (llm ? llm["model"] : metadata["model_name"]).string();
  if (llm) {
    Settings settings = settings_among(llm, {"reasoning_effort", "temperature"});
    add_settings(settings, "max_iterations", metadata["max_iterations"]);
    records.state_setup({.settings = std::move(settings)});
  }
  const JsonValue task = row.first_of({"instance_id", "question_id"});
  return {.system = model.empty() ? "" : add_agent_system(records, "openhands", model),
          .task = (task ? task : row["issue"]["number"]).text(),
          .benchmark = metadata["dataset"].text()};
}

void add_openhands_row(const InputFile& file, Records& records, JsonValue row,
                       const std::string& place) {
  Run attempt = openhands_attempt(row, records);
  if (attempt.task.empty()) return skip_trace(records, place + ": it names no task");
  const JsonValue metrics = row["metrics"];
  const double cost = metrics["accumulated_cost"].number().value_or(0);
  const std::string_view error = row["error"].string();

  auto& task = records.pending<OpenHandsSpending>()
                   .by_output_and_task[{openhands_output_of(file.path()), attempt.task}];
  if (task.attempt.system.empty()) task.attempt = attempt;
  task.origin = records.origin();
  task.ran_without_error |= error.empty();
  task.error = error;
  if (is_critic_attempt(file.path())) {
    task.cost_of_attempts += cost;
    return;
  }
  task.kept_cost = std::max(task.kept_cost, cost);

  TraceBuilder builder;
  builder.user_says(row["instruction"].string());
  add_openhands_events(builder, row["history"]);
  builder.set_patch((row["git_patch"] ? row : row["test_result"])["git_patch"].string());
  builder.add_usage(metrics["accumulated_token_usage"]);
  // The trace gets no cost, or this one attempt's cost would be taken for the run's total.
  const Trace trace = builder.finish();
  attempt.score = unit_score(openhands_verdict(row), place);
  // A run that ended in an error is kept apart, and never reaches the grader, patch or not.
  if (file.path().stem().string().ends_with("_errors")) attempt.grade = Grade::awaits_rerun;
  records.add_ungraded_run(std::move(attempt), row["history"].front() ? &trace : nullptr);
}

bool is_openhands_output(const JsonHead& head) {
  return head.has_any({"history.action", "history.kind", "history.observation"}) ||
         head.has_all({"instance_id", "test_result", "history"}) ||
         head.has_all({"instance_id", "test_result", "instruction"});
}

bool is_openhands_file(const InputFile& file) {
  const JsonHead& head = json_head(file);
  if (is_openhands_output(head)) return !head.has("history.role");
  return head.is_array() && (head.has_all({"action", "args", "source"}) ||
                             head.has_all({"kind", "source", "llm_message"}));
}

void read_openhands_file(InputFile& file, Records& records) {
  const JsonHead& head = json_head(file);
  if (!is_openhands_output(head)) {
    return read_trace_document(file, records, [](JsonValue events, TraceBuilder& trace, Run&) {
      add_openhands_events(trace, events);
    });
  }
  const bool holds_outcomes =
      head.has_any({"report.resolved", "test_result.report.resolved", "test_result.resolved",
                    "test_result.score", "correct", "success"});
  std::function<void(const std::string&)> on_error;
  if (!holds_outcomes) on_error = [&](const std::string& message) { skip_trace(records, message); };
  for_each_record(
      file,
      [&](JsonValue row, const std::string& place) {
        add_openhands_row(file, records, row, place);
      },
      on_error);
}

}  // namespace

const Reader openhands_reader{is_openhands_file, read_openhands_file};

}  // namespace fewrun::harnesses
