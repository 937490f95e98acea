// Reads Inspect's logs: one JSON document, or the members of a .eval archive, whose header comes
// before its samples.
#include <algorithm>
#include <map>

#include "fewrun/error.hpp"
#include "files/json_files.hpp"
#include "harnesses/chat.hpp"
#include "harnesses/inspect_log.hpp"
#include "harnesses/readers.hpp"
#include "harnesses/run_fields.hpp"

namespace fewrun::harnesses {
namespace {

/// The logs that are spread over several files, by their archive's path.
struct InspectArchives : Pending {
  std::map<std::filesystem::path, InspectLog> logs;

  void finish(Records& records) override {
    for (auto& [path, log] : logs) log.finish(records);
  }

  InspectLog& log_containing(const std::filesystem::path& member) {
    const std::filesystem::path folder = member.parent_path();
    const bool is_nested = folder.filename() == "samples" || folder.filename() == "_journal";
    return logs[is_nested ? folder.parent_path() : folder];
  }
};

void add_inspect_usage(TraceBuilder& trace, JsonValue usage_by_model) {
  for (const auto& [model, usage] : usage_by_model.fields()) {
    // Only some Inspect versions count cached tokens in input_tokens, but all do in total_tokens.
    const auto output = usage["output_tokens"].number();
    const auto total = usage["total_tokens"].number();
    trace.add_tokens(total ? *total - output.value_or(0) : usage["input_tokens"].number(), output);
    trace.add_cost(usage["total_cost"].number());
  }
}

void read_inspect_sample(JsonValue sample, InspectLog& log, const InputFile& file,
                         Records& records) {
  Run run = log.defaults.run;
  run.task = sample["id"].text();
  if (run.task.empty()) fail("{}: an Inspect sample has no id", file.name());
  const std::string epoch = sample["epoch"] ? sample["epoch"].text() : "1";
  run.trial = run.trial.empty() ? sample["uuid"].text() : run.trial + "/" + epoch;
  const std::vector<JsonValue> events = sample["events"].items();
  const auto count = [&](const char* key, std::string_view value) {
    return std::ranges::count(events, value, [&](JsonValue event) { return event[key].string(); });
  };
  const auto intermediate = std::ranges::count_if(
      events, [](JsonValue event) { return event["intermediate"].is_true(); });
  // `inspect score` writes a copy with the same labels, under this name unless it is given another.
  if (file.path().native().contains("-scored.") ||
      count("event", "score") - intermediate > std::ssize(sample["scores"].fields()))
    run.grade = Grade::replaces_earlier;
  // A sample whose replies all came from the cache is a replay, which only its outcome can show.
  if (count("event", "model") > 0 && count("cache", "read") == count("event", "model"))
    run.trial.clear();
  records.state_setup(log.defaults.setup);

  TraceBuilder builder;
  add_conversation(builder, sample["messages"]);
  add_inspect_usage(builder, sample["model_usage"]);
  const Trace trace = builder.finish();
  run.cost_usd = trace.cost_usd;
  records.add_task(run.benchmark,
                   {.id = run.task,
                    .text = content_text(sample["input"]),
                    .category = sample["metadata"].first_of({"category", "Category"}).text()});
  if (epoch == "1" || !log.reduces_epochs())
    records.add_ungraded_run(run, sample["messages"].front() ? &trace : nullptr);
  log.add_sample(sample, std::move(run), records);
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
  const bool is_reductions = file.path().filename() == "reductions.json";
  if (is_inspect_summary(file.path()) && !is_reductions) return;
  JsonDocument document;
  const JsonValue json = document.parse(read_json_text(file), file.name());
  if (!json.has("samples")) {
    InspectLog& log = records.pending<InspectArchives>().log_containing(file.path());
    if (is_reductions) return log.read_reductions(json);
    if (!json["eval"]) return read_inspect_sample(json, log, file, records);
    if (file.path().stem() == "header" || file.path().stem() == "start")
      return log.read_header(json, file, records);
  }
  InspectLog log;
  log.read_header(json, file, records);
  log.read_reductions(json["reductions"]);
  for (const JsonValue sample : json["samples"].items()) {
    read_inspect_sample(sample, log, file, records);
  }
  log.finish(records);
}

}  // namespace

const Reader inspect_reader{is_inspect_file, read_inspect_file};

}  // namespace fewrun::harnesses
