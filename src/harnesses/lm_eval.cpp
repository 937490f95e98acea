// Reads the <model>/samples_<task>_<time>.jsonl files that lm-evaluation-harness writes under
// --log_samples, with the results_<time>.json beside them.
#include <algorithm>
#include <array>
#include <map>
#include <ranges>
#include <set>

#include "core/file_io.hpp"
#include "core/names.hpp"
#include "fewrun/error.hpp"
#include "files/json_files.hpp"
#include "files/json_head.hpp"
#include "harnesses/lm_eval_totals.hpp"
#include "harnesses/readers.hpp"
#include "harnesses/run_fields.hpp"
#include "harnesses/stated_total.hpp"

namespace fewrun::harnesses {
namespace {

/// The line's metrics that could be a score, the most usual first.
std::vector<std::string> lm_eval_score_metrics(JsonValue line) {
  std::vector<std::string> metrics;
  for (const JsonValue name : line["metrics"].items()) metrics.push_back(name.text());
  if (!line["metrics"]) {
    for (const auto& [name, value] : line.fields()) metrics.emplace_back(name);
  }
  std::erase_if(metrics, [&](const std::string& name) {
    // A listed metric may lack a value on this line alone.
    const auto value = line["metrics"] && !line[name] ? 0 : line[name].number();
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

/// One samples file: a line for each question under each filter.
struct LmEvalSamples {
  struct Question {
    std::string text;
    std::string prompt;
    std::optional<std::string> answer;
  };
  struct Filtered {
    std::string filter;
    std::vector<std::string> metrics;  ///< The one that is read comes first.
    std::map<int, std::optional<double>> scores;
  };

  std::shared_ptr<const Origin> origin;
  std::string task;  ///< lm-eval's word for a benchmark.
  std::string time;
  std::map<int, Question> questions;
  std::vector<Filtered> filters;

  explicit LmEvalSamples(std::shared_ptr<const Origin> file) : origin(std::move(file)) {
    constexpr std::string_view prefix = "samples_";
    std::string name = origin->path.stem().string();
    if (!name.starts_with(prefix)) return;
    const std::size_t at = name.rfind("_20");
    if (at != std::string::npos && at >= prefix.size() && name.find('T', at) == at + 11) {
      time = name.substr(at + 1);
      name.erase(at);
    }
    task = name.substr(prefix.size());
  }

  [[nodiscard]] std::filesystem::path totals_path() const {
    return origin->path.parent_path() / fmt::format("results_{}.json", time);
  }

  void add_line(JsonValue line, const std::string& place, MetricChoice& choice) {
    auto filtered = std::ranges::find(filters, line["filter"].string(), &Filtered::filter);
    if (filtered == filters.end()) {
      filtered = filters.emplace(filtered, line["filter"].text(), lm_eval_score_metrics(line));
      std::vector<std::string>& metrics = filtered->metrics;
      if (const auto chosen = choice.pick(metrics)) metrics = {*chosen};
    }
    if (filtered->metrics.empty()) return;
    const auto number = line["doc_id"].number();
    if (!(number >= 0 && number < 1e9)) fail("{}: doc_id is not a row number", place);
    const int row = static_cast<int>(*number);
    // Old releases do not name the filters, so of a repeated doc_id the first line is kept.
    filtered->scores.try_emplace(row, unit_score(line[filtered->metrics.front()], place));
    const auto [question, is_new] = questions.try_emplace(row);
    if (!is_new) return;
    const JsonValue arguments = line["arguments"];
    const JsonValue prompt =
        arguments.is_array() ? arguments.front().front() : arguments["gen_args_0"]["arg_0"];
    const JsonValue text = line["doc"].first_of({"question", "problem", "query", "prompt"});
    question->second.text = (text.is_string() ? text : prompt).text();
    // Tasks scored by likelihood have numbers here, which would give the outcome away.
    if (const JsonValue answer = line["resps"].front().front(); answer.is_string()) {
      question->second.prompt = prompt.string();
      question->second.answer = answer.string();
    }
  }

  /// The user's filter, or else the first. Null if it has no score.
  const Filtered* choose_filter(Records& records) const {
    if (filters.empty()) return nullptr;
    const auto names =
        filters | std::views::transform(&Filtered::filter) | std::ranges::to<std::vector>();
    const std::optional<std::string> picked = records.request.metrics.pick(names);
    const Filtered& chosen =
        *std::ranges::find(filters, picked.value_or(names[0]), &Filtered::filter);
    if (chosen.metrics.empty()) {
      records.warn(origin->name + ": skipped, since no metric is a score from 0 to 1");
      return nullptr;
    }
    std::set<std::string> others(chosen.metrics.begin() + 1, chosen.metrics.end());
    if (!picked) others.insert(names.begin() + 1, names.end());
    if (!others.empty()) {
      records.warn(fmt::format("{}: read the metric '{}'{}; --metric picks another, of {}",
                               task.empty() ? origin->name : task, chosen.metrics.front(),
                               names.size() > 1 ? " under the filter " + chosen.filter : "",
                               abbreviated_list(others)));
    }
    return &chosen;
  }
};

class LmEvalOutput : public Pending {
 public:
  void add_totals(InputFile& file) {
    JsonDocument document;
    totals_.try_emplace(file.path(), document.parse(read_json_text(file), file.name()),
                        file.name());
  }

  /// The samples wait only if their totals may yet come, as later in an archive.
  void add_samples(LmEvalSamples samples, Records& records) {
    saw_samples_ = true;
    const std::filesystem::path path = samples.totals_path();
    if (std::error_code absent; !totals_.contains(path) && is_regular_file(path, absent)) {
      JsonDocument document;
      totals_.try_emplace(path, document.parse(read_file(path), path.string()),
                          path.filename().string());
    }
    if (totals_.contains(path) || is_directory(path.parent_path()))
      return add_runs(samples, records);
    waiting_.push_back(std::move(samples));
  }

  void finish(Records& records) override {
    for (const LmEvalSamples& samples : waiting_) add_runs(samples, records);
    for (const auto& [key, own] : checks_) own.second.check(own.first, records);
    if (!unread_groups_.empty() && records.request.benchmark.empty()) {
      records.warn(fmt::format(
          "each of lm-eval's tasks is read as a benchmark; --benchmark reads a group ({}) as one",
          abbreviated_list(unread_groups_)));
    }
    if (saw_samples_) return;
    records.warn(fmt::format(
        "{} holds totals only; run lm-eval with --log_samples and give its samples_*.jsonl files",
        totals_.begin()->second.file()));
  }

 private:
  /// The group that the user's benchmark names or, where the known ids are "<task>/<row>", the
  /// widest that holds the task; "" if it has none. Unset if the task is read by itself.
  std::optional<std::string> group_to_read(const std::string& task, const LmEvalTotals* totals,
                                           const ReadRequest& request) {
    const auto groups = totals == nullptr ? std::vector<std::string>() : totals->groups_of(task);
    if (const std::string* named = find_named(groups, request.benchmark, {}, NameMatch::normalized))
      return *named;
    const auto known = request.task_ids.lower_bound(task + "/");
    if (known != request.task_ids.end() && known->starts_with(task + "/"))
      return groups.empty() ? "" : groups.back();
    if (!groups.empty()) unread_groups_.insert(groups.back());
    return std::nullopt;
  }

  void add_runs(const LmEvalSamples& samples, Records& records) {
    const LmEvalSamples::Filtered* read = samples.choose_filter(records);
    if (read == nullptr) return;
    const auto found = totals_.find(samples.totals_path());
    const LmEvalTotals* totals = found == totals_.end() ? nullptr : &found->second;
    const std::optional<std::string> group = group_to_read(samples.task, totals, records.request);
    const std::string model = model_from_file_name(folder_above(samples.origin->path));
    const Run defaults{.system = add_agent_system(records, "", model),
                       .trial = samples.time,
                       .benchmark = group.value_or(samples.task)};
    records.set_origin(samples.origin);
    RunTotal* total = nullptr;
    if (totals != nullptr) {
      records.state_setup({.settings = totals->settings(group ? "" : samples.task)});
      if (const auto score = totals->score(defaults.benchmark, read->metrics[0], read->filter)) {
        auto& [stated, own] = checks_[{found->first, defaults.benchmark}];
        stated = {fmt::format("{}, {}", totals->file(), defaults.benchmark),
                  *score,
                  {},
                  "some samples are missing, or it is not their plain mean"};
        total = &own;
      }
    }
    for (const auto& [row, score] : read->scores) {
      const auto& [text, prompt, answer] = samples.questions.at(row);
      Run run = defaults;
      run.task = group ? fmt::format("{}/{}", samples.task, row) : std::to_string(row);
      records.add_task(run.benchmark, {run.task, text, row, group ? samples.task : ""});
      if (answer) {
        TraceBuilder trace;
        trace.user_says(prompt);
        trace.agent_says(*answer);
        add_traced_run(records, run, trace);
      }
      run.score = score;
      if (!score) grade_with_fault(run, Fault::infrastructure, "no " + read->metrics.front());
      if (total != nullptr) total->add(run);
      records.add_run(std::move(run));
    }
  }

  std::map<std::filesystem::path, LmEvalTotals> totals_;
  std::vector<LmEvalSamples> waiting_;
  /// By the path of the totals, and by benchmark.
  std::map<std::pair<std::filesystem::path, std::string>, std::pair<StatedTotal, RunTotal>> checks_;
  std::set<std::string> unread_groups_;
  bool saw_samples_ = false;
};

bool is_lm_eval_totals(const JsonHead& head) {
  return head.has("results") &&
         head.has_any({"n-shot", "group_subtasks", "lm_eval_version", "config.model_args"});
}

bool is_lm_eval_file(const InputFile& file) {
  const JsonHead& head = json_head(file);
  return is_lm_eval_totals(head) ||
         (head.has("doc_id") && head.has_any({"doc", "filtered_resps", "resps", "metrics"}));
}

void read_lm_eval_file(InputFile& file, Records& records) {
  auto& output = records.pending<LmEvalOutput>();
  if (is_lm_eval_totals(json_head(file))) return output.add_totals(file);
  LmEvalSamples samples(records.origin());
  for_each_record(file, [&](JsonValue line, const std::string& place) {
    samples.add_line(line, place, records.request.metrics);
  });
  output.add_samples(std::move(samples), records);
}

}  // namespace

const Reader lm_eval_reader{is_lm_eval_file, read_lm_eval_file};

}  // namespace fewrun::harnesses
