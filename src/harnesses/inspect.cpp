// Reads Inspect's logs: one JSON document, or the members of a .eval archive, whose header comes
// before its samples.
#include <map>

#include "fewrun/error.hpp"
#include "files/json_files.hpp"
#include "harnesses/chat.hpp"
#include "harnesses/readers.hpp"
#include "harnesses/run_fields.hpp"

namespace fewrun::harnesses {
namespace {

struct InspectLog {
  /// Copied into each sample's run. Its `trial` is the evaluation's task_id, which `eval-retry`
  /// keeps, so that a retry does not count as a new trial.
  Run defaults;
  std::string scorer;
  bool is_finished = true;  ///< An archive gets its header.json only when the evaluation ends.
};

void warn_of_unfinished_log(Records& records, std::string_view name, std::string_view status) {
  records.warn(
      fmt::format("{}: the evaluation did not finish (its status is '{}'); the samples that did "
                  "may be the quicker ones",
                  name, status));
}

struct InspectArchives : Pending {
  std::map<std::filesystem::path, InspectLog> logs;

  void finish(Records& records) override {
    for (const auto& [path, log] : logs) {
      if (!log.is_finished) warn_of_unfinished_log(records, path.string(), "started");
    }
  }

  [[nodiscard]] InspectLog log_containing(std::filesystem::path member) const {
    while (member.has_relative_path() && !logs.contains(member)) member = member.parent_path();
    return logs.contains(member) ? logs.at(member) : InspectLog();
  }
};

InspectLog read_inspect_header(JsonValue header, const InputFile& file, Records& records) {
  const JsonValue eval = header["eval"];
  const JsonValue scorer = eval["scorers"].front();
  InspectLog log{.defaults = {.system = add_agent_system(records, "", eval["model"].string()),
                              .trial = eval.first_of({"task_id", "run_id"}).text(),
                              .benchmark = eval["task"].text()},
                 .scorer = scorer["name"].text()};
  if (log.scorer.empty()) log.scorer = header["results"]["scores"].front()["scorer"].text();
  if (!eval["task_version"].is_false())
    log.defaults.benchmark_version = eval["task_version"].text();

  const std::string_view status = header["status"].string();
  if (!status.empty() && status != "success") warn_of_unfinished_log(records, file.name(), status);
  if (eval["config"]["log_samples"].is_false()) {
    records.warn(fmt::format("{}: it holds no samples; run without --no-log-samples", file.name()));
  }
  if (eval["scorers"].items().size() > 1) {
    records.warn(fmt::format("{}: of its scorers, the first ('{}') is read", log.defaults.benchmark,
                             log.scorer));
  }
  return log;
}

JsonValue inspect_score_value(JsonValue scores, const InspectLog& log, const std::string& place) {
  const auto by_scorer = scores.fields();
  if (by_scorer.empty()) return {};
  const JsonValue value =
      (scores.has(log.scorer) ? scores[log.scorer] : by_scorer.front().second)["value"];
  if (!value.is_object()) return value;

  const JsonValue chosen = value.first_of({"accuracy", "correct", "resolved", "success", "passed",
                                           "score", "reward", "value", "prompt_level_strict"});
  const auto parts = value.fields();
  if (!chosen && parts.size() > 1) {
    fail(
        "{}: of the {} parts of its score ('{}', '{}'...) none is named accuracy, correct or score",
        place, parts.size(), parts[0].first, parts[1].first);
  }
  return chosen || parts.empty() ? chosen : parts.front().second;
}

std::optional<double> inspect_score(JsonValue value, const std::string& place) {
  const std::string word = value.label();
  if (word == "c" || word == "yes") return 1;
  if (word == "p") return 0.5;
  if (word == "i" || word == "n" || word == "no") return 0;
  return unit_score(value, place);
}

void add_inspect_usage(TraceBuilder& trace, JsonValue usage_by_model) {
  for (const auto& [model, usage] : usage_by_model.fields()) {
    // Only some Inspect versions count cached tokens in input_tokens, but all do in total_tokens.
    const auto output = usage["output_tokens"].number();
    const auto total = usage["total_tokens"].number();
    trace.add_tokens(total ? *total - output.value_or(0) : usage["input_tokens"].number(), output);
    trace.add_cost(usage["total_cost"].number());
  }
}

void read_inspect_sample(JsonValue sample, const InspectLog& log, const InputFile& file,
                         Records& records) {
  Run run = log.defaults;
  run.task = sample["id"].text();
  if (run.task.empty()) fail("{}: an Inspect sample has no id", file.name());
  const std::string epoch = sample["epoch"] ? sample["epoch"].text() : "1";
  run.trial = run.trial.empty() ? sample["uuid"].text() : run.trial + "/" + epoch;

  TraceBuilder builder;
  add_conversation(builder, sample["messages"]);
  add_inspect_usage(builder, sample["model_usage"]);
  const Trace trace = builder.finish();
  run.cost_usd = trace.cost_usd;
  records.add_task(run.benchmark, {.id = run.task, .text = content_text(sample["input"])});
  records.add_ungraded_run(run, sample["messages"].front() ? &trace : nullptr);

  const std::string place = fmt::format("{}, sample {}", file.name(), run.task);
  run.score = inspect_score(inspect_score_value(sample["scores"], log, place), place);
  if (const JsonValue error = sample["error"]) {
    const std::string message = (error.is_object() ? error["message"] : error).text();
    grade_with_fault(run, classify_fault(message, Fault::infrastructure), message);
  } else if (const JsonValue limit = sample["limit"]; limit && run.score) {
    grade_with_fault(run, Fault::agent,
                     (limit.is_object() ? limit["type"] : limit).text() + " limit");
  } else if (!run.score) {
    if (sample["scores"].fields().empty()) return;  // Not graded yet.
    grade_with_fault(run, Fault::infrastructure, "the scorer gave no value");
  }
  records.add_run(std::move(run));
}

/// Whether the file is one of an archive's summaries, which only repeat what the samples say.
bool is_inspect_summary(const std::filesystem::path& file) {
  return file.filename() == "summaries.json" || file.filename() == "reductions.json" ||
         folder_above(file, 2) == "_journal";
}

bool is_inspect_file(const InputFile& file) {
  const JsonHead& head = json_head(file);
  const bool is_member =
      file.path().extension() == ".json" && file.path().string().contains(".eval/samples/");
  return is_member || head.has_all({"eval.task", "eval.model"}) ||
         head.has_any({"samples.epoch", "samples.events", "samples.attachments"}) ||
         (head.has_all({"id", "epoch", "target"}) &&
          (!head.is_array() || is_inspect_summary(file.path()))) ||
         (head.has("samples.sample_id") && is_inspect_summary(file.path()));
}

void read_inspect_file(InputFile& file, Records& records) {
  if (is_inspect_summary(file.path())) return;
  auto& archives = records.pending<InspectArchives>();
  JsonDocument document;
  const JsonValue json = document.parse(read_json_text(file), file.name());
  if (!json["eval"] && !json.has("samples")) {
    return read_inspect_sample(json, archives.log_containing(file.path()), file, records);
  }
  const InspectLog log = read_inspect_header(json, file, records);
  for (const JsonValue sample : json["samples"].items()) {
    read_inspect_sample(sample, log, file, records);
  }
  const std::filesystem::path folder = file.path().parent_path();
  if (folder.filename() == "_journal") {
    archives.logs.try_emplace(folder.parent_path(), log.defaults, log.scorer, false);
  } else {
    archives.logs[folder] = log;
  }
}

}  // namespace

const Reader inspect_reader{is_inspect_file, read_inspect_file};

}  // namespace fewrun::harnesses
