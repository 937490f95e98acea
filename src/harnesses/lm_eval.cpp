// Reads the <model>/samples_<task>_<time>.jsonl files that lm-evaluation-harness writes under
// --log_samples.
#include <algorithm>
#include <array>
#include <set>

#include "fewrun/error.hpp"
#include "files/json_files.hpp"
#include "harnesses/readers.hpp"
#include "harnesses/run_fields.hpp"

namespace fewrun::harnesses {
namespace {

/// lm-eval's results_*.json files have only totals. If no samples file comes with them, this warns
/// of why no runs were found.
struct LmEvalTotals : Pending {
  std::string first_totals_file;
  bool saw_samples = false;

  void finish(Records& records) override {
    if (saw_samples) return;
    records.warn(
        fmt::format("{} holds totals only; run lm-eval with --log_samples and give its "
                    "samples_*.jsonl files",
                    first_totals_file));
  }
};

Run lm_eval_defaults(const std::filesystem::path& file, Records& records) {
  Run run{.system = add_agent_system(records, "", model_from_file_name(folder_above(file)))};
  constexpr std::string_view prefix = "samples_";
  std::string name = file.stem().string();
  if (!name.starts_with(prefix)) return run;
  const std::size_t time = name.rfind("_20");
  if (time != std::string::npos && time >= prefix.size() && name.find('T', time) == time + 11) {
    run.trial = name.substr(time + 1);
    name.erase(time);
  }
  run.benchmark = name.substr(prefix.size());
  return run;
}

/// The line's metrics that could be a score, the most usual first.
std::vector<std::string> lm_eval_score_metrics(JsonValue line) {
  std::vector<std::string> metrics;
  for (const JsonValue name : line["metrics"].items()) metrics.push_back(name.text());
  if (!line["metrics"]) {
    for (const auto& [name, value] : line.fields()) metrics.emplace_back(name);
  }
  std::erase_if(metrics, [&](const std::string& name) {
    const auto value = line[name].number();
    return name == "doc_id" || name == "target" || name.ends_with("_max") ||
           name.ends_with("_diff") || !(value >= 0 && value <= 1);
  });
  constexpr auto usual = std::to_array<std::string_view>(
      {"acc", "exact_match", "em", "pass@1", "pass_at_1", "prompt_level_strict_acc", "acc_norm"});
  std::ranges::stable_sort(metrics, {}, [&](const std::string& name) {
    return std::pair(std::ranges::find(usual, name) - usual.begin(), !name.ends_with("acc"));
  });
  return metrics;
}

class LmEvalSamples {
 public:
  LmEvalSamples(const InputFile& file, Records& records)
      : file_(file), records_(records), defaults_(lm_eval_defaults(file.path(), records)) {}

  void add_line(JsonValue line, const std::string& place) {
    if (!metrics_) choose_metric_and_filter(line);
    if (metrics_->empty()) return;
    const auto row = line["doc_id"].number();
    if (!(row >= 0 && row < 1e9)) fail("{}: doc_id is not a row number", place);
    // Each question has a line for each filter, and only the first filter is read. Old releases do
    // not name the filters, so a repeated doc_id is skipped too.
    if (line["filter"].string() != filter_ || !rows_.insert(static_cast<int>(*row)).second) {
      skipped_filters_ = true;
      return;
    }
    add_question(line, static_cast<int>(*row), place);
  }

  void warn_of_choices() {
    if (!metrics_ || (metrics_->size() == 1 && !skipped_filters_)) return;
    if (metrics_->empty()) {
      return records_.warn(file_.name() + ": skipped, since no metric is a score from 0 to 1");
    }
    records_.warn(fmt::format(
        "{}: read the metric '{}'{}, of several",
        defaults_.benchmark.empty() ? file_.name() : defaults_.benchmark, metrics_->front(),
        skipped_filters_ ? fmt::format(" under the first filter {}", filter_) : ""));
  }

 private:
  void choose_metric_and_filter(JsonValue first_line) {
    metrics_ = lm_eval_score_metrics(first_line);
    filter_ = first_line["filter"].string();
  }

  void add_question(JsonValue line, int row, const std::string& place) {
    Run run = defaults_;
    run.task = std::to_string(row);
    const JsonValue arguments = line["arguments"];
    const JsonValue prompt =
        arguments.is_array() ? arguments.front().front() : arguments["gen_args_0"]["arg_0"];
    const JsonValue question = line["doc"].first_of({"question", "problem", "query", "prompt"});
    records_.add_task(run.benchmark, {.id = run.task,
                                      .text = (question.is_string() ? question : prompt).text(),
                                      .position = row});

    // Tasks scored by likelihood have numbers here, which would give the outcome away.
    if (const JsonValue answer = line["resps"].front().front(); answer.is_string()) {
      TraceBuilder trace;
      trace.user_says(prompt.string());
      trace.agent_says(answer.string());
      add_traced_run(records_, run, trace);
    }
    run.score = unit_score(line[metrics_->front()], place);
    if (!run.score) grade_with_fault(run, Fault::infrastructure, "no " + metrics_->front());
    records_.add_run(std::move(run));
  }

  const InputFile& file_;
  Records& records_;
  Run defaults_;
  std::optional<std::vector<std::string>> metrics_;
  std::string filter_;
  std::set<int> rows_;
  bool skipped_filters_ = false;
};

bool is_lm_eval_totals(const JsonHead& head) {
  return head.has("results") && head.has_any({"n-shot", "group_subtasks", "lm_eval_version"});
}

bool is_lm_eval_file(const InputFile& file) {
  const JsonHead& head = json_head(file);
  return is_lm_eval_totals(head) ||
         (head.has("doc_id") && head.has_any({"doc", "filtered_resps", "resps", "metrics"}));
}

void read_lm_eval_file(InputFile& file, Records& records) {
  auto& totals = records.pending<LmEvalTotals>();
  if (is_lm_eval_totals(json_head(file))) {
    if (totals.first_totals_file.empty()) totals.first_totals_file = file.name();
    return;
  }
  totals.saw_samples = true;
  LmEvalSamples samples(file, records);
  for_each_record(file,
                  [&](JsonValue line, const std::string& place) { samples.add_line(line, place); });
  samples.warn_of_choices();
}

}  // namespace

const Reader lm_eval_reader{is_lm_eval_file, read_lm_eval_file};

}  // namespace fewrun::harnesses
