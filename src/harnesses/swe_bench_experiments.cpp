// Reads a clone of SWE-bench/experiments: each submission's metadata.yaml, and its
// results/results.json or per_instance_details.json.
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/lineage.hpp"
#include "core/names.hpp"
#include "fewrun/error.hpp"
#include "files/json_files.hpp"
#include "files/tables/cells.hpp"
#include "files/yaml.hpp"
#include "harnesses/leaderboards.hpp"

namespace fewrun {
namespace {

struct SweBenchSplit {
  std::string_view benchmark;
  /// The published count, used only to check whether the files name every task.
  std::size_t tasks = 0;
};

SweBenchSplit swe_bench_split(const std::filesystem::path& submission) {
  static const std::map<std::string, SweBenchSplit> splits{
      {"bash-only", {"swe-bench-verified", 500}},
      {"lite", {"swe-bench-lite", 300}},
      {"multilingual", {"swe-bench-multilingual", 300}},
      {"multimodal", {"swe-bench-multimodal-test", 517}},
      {"test", {"swe-bench-test", 2294}},
      {"verified", {"swe-bench-verified", 500}},
  };
  const auto found = splits.find(submission.parent_path().filename());
  return found == splits.end() ? SweBenchSplit() : found->second;
}

/// The date that a name such as 20240620_sweagent_claude3.5sonnet starts with, or nothing.
std::string submission_date(const std::string& name) {
  if (name.find_first_not_of("0123456789") != 8 || name[8] != '_') return "";
  const std::string date =
      fmt::format("{}-{}-{}", name.substr(0, 4), name.substr(4, 2), name.substr(6, 2));
  return date_in_years(date) ? date : "";
}

struct Submission {
  std::shared_ptr<const Origin> origin;
  SystemInfo system;
  std::map<std::string, Run> runs;
  bool has_results = false;
  /// Whether its files list the failed tasks too. Most list only the solved tasks and those without
  /// a patch.
  bool names_failures = false;
};

/// Holds every submission, since a split's task list is known only from all of them together.
class Submissions final : public Pending {
 public:
  Submission& at(const std::filesystem::path& folder) {
    const SweBenchSplit split = swe_bench_split(folder);
    Split& stored = splits_[std::string(split.benchmark)];
    stored.published_tasks = split.tasks;
    return stored.submissions[folder.filename()];
  }

  void finish(Records& records) override {
    for (auto& [benchmark, split] : splits_) {
      std::erase_if(split.submissions, [](const auto& one) { return !one.second.has_results; });
      if (split.submissions.empty()) continue;
      const std::set<std::string> tasks = split_tasks(benchmark, split, records);
      for (auto& [name, submission] : split.submissions) {
        add_submission(benchmark, name, submission, tasks, records);
      }
    }
  }

 private:
  struct Split {
    std::size_t published_tasks = 0;
    std::map<std::string, Submission> submissions;
  };

  std::set<std::string> split_tasks(const std::string& benchmark, const Split& split,
                                    Records& records) const {
    std::set<std::string> tasks;
    bool needs_list = false;
    for (const auto& [name, submission] : split.submissions) {
      for (const auto& [task, run] : submission.runs) tasks.insert(task);
      needs_list |= !submission.names_failures;
    }
    std::set<std::string> listed(std::from_range, records.request.task_ids);
    const bool fits = splits_.size() == 1 || listed.size() == split.published_tasks;
    if (!listed.empty() && fits && std::ranges::includes(listed, tasks)) return listed;
    if (!needs_list || (split.published_tasks > 0 && tasks.size() >= split.published_tasks)) {
      return tasks;
    }
    if (split.submissions.size() == 1 && splits_.size() == 1) {
      fail("{}: lists the solved tasks but not the failed ones. Give all the task ids with {}",
           split.submissions.begin()->second.origin->name, option_name("tasks"));
    }
    records.warn(
        fmt::format("the submissions{} name only {}{}. Tasks that none solved are missing, so the "
                    "scores are too "
                    "high; give all the ids with --tasks",
                    benchmark.empty() ? "" : " on " + benchmark, counted(std::ssize(tasks), "task"),
                    split.published_tasks > 0 ? fmt::format(" of {}", split.published_tasks) : ""));
    return tasks;
  }

  static void add_submission(const std::string& benchmark, const std::string& name,
                             Submission& submission, const std::set<std::string>& tasks,
                             Records& records) {
    records.set_origin(submission.origin);
    submission.system.name = name;
    submission.system.date = submission_date(name);
    submission.system.family = model_family(submission.system.model);
    records.add_system(submission.system);
    // A submission covers the whole split: the leaderboard counts an unmentioned task as failed.
    for (const std::string& task : tasks) {
      Run& run = submission.runs[task];
      run.system = name;
      run.task = task;
      run.benchmark = benchmark;
      run.score = run.score.value_or(0);
      records.add_run(std::move(run));
    }
  }

  std::map<std::string, Split> splits_;
};

void read_result_lists(JsonValue lists, Submission& submission) {
  for (const auto& [list, tasks] : lists.fields()) {
    for (const JsonValue task : tasks.items()) {
      Run& run = submission.runs[name_cell(task.string())];
      if (list == "resolved") run.score = 1;
      const bool by_agent = list == "no_generation" || list == "no_apply" || list == "test_timeout";
      const bool unclear = list == "no_logs" || list == "install_fail" || list == "reset_failed";
      if (!by_agent && !unclear) continue;
      run.fault = by_agent ? Fault::agent : Fault::unknown;
      run.fault_detail = list;
    }
  }
  submission.runs.erase("");
  for (auto& [task, run] : submission.runs) {
    if (run.score == 1) run.fault = Fault::none;
  }
  submission.names_failures |= lists.has("generated");
}

void read_instance_details(JsonValue details, Submission& submission) {
  for (const auto& [task, detail] : details.fields()) {
    Run& run = submission.runs[name_cell(task)];
    if (detail["resolved"].is_true()) run = {.score = 1};
    if (detail["cost"].number() > 0) run.cost_usd = detail["cost"].number();
  }
  submission.names_failures = true;
}

/// Early submissions have their keys at the top, and later ones in sections.
std::vector<std::string> metadata_texts(const YAML::Node& metadata, const std::string& section,
                                        const std::string& key) {
  std::vector<std::string> texts = yaml_texts(yaml_field(yaml_field(metadata, section), key));
  if (texts.empty()) texts = yaml_texts(yaml_field(metadata, key));
  std::erase_if(texts, is_absent_cell);
  return texts;
}

void read_submission_metadata(const YAML::Node& metadata, SystemInfo& system) {
  std::vector<std::string> models = metadata_texts(metadata, "tags", "model");
  for (std::string& model : models) {
    if (model.starts_with("http")) model.erase(0, model.find_last_of('/', model.size() - 2) + 1);
  }
  system.model = fmt::to_string(fmt::join(models, " + "));
  // The harness is the "agent" tag, or else the start of the entry's name, "<harness> + <model>".
  std::vector<std::string> names = metadata_texts(metadata, "tags", "agent");
  if (names.empty()) names = metadata_texts(metadata, "info", "name");
  if (names.empty()) return;
  const std::string& name = names.front();
  system.harness = name.substr(0, std::min(name.find(" + "), name.find(" (")));
}

bool is_result_lists(const InputFile& file) {
  const JsonValue lists = json_head(file).first();
  return lists["no_generation"].is_array() || lists["no_logs"].is_array();
}

bool recognises_submission(const InputFile& file) {
  const std::filesystem::path name = file.path().filename();
  const std::filesystem::path folder = file.path().parent_path();
  if (name == "metadata.yaml" || name == "metadata.yml" || name == "per_instance_details.json") {
    return !swe_bench_split(folder).benchmark.empty() ||
           !submission_date(folder.filename()).empty();
  }
  // The resolved_by_* files count results by repository and by year. They are claimed and then
  // ignored, because they would otherwise be read as tables of tasks.
  return is_result_lists(file) ||
         (folder.filename() == "results" && name.native().starts_with("resolved_by_"));
}

void read_submission(InputFile& file, Records& records) {
  std::filesystem::path folder = file.path().parent_path();
  const std::filesystem::path stem = file.path().stem();
  if (stem.native().starts_with("resolved_by_")) return;
  const bool has_lists = is_result_lists(file);
  if (has_lists && stem != "results") folder /= stem;  // A copy under a name of its own.
  if (folder.filename() == "results") folder = folder.parent_path();
  auto& submissions = records.pending<Submissions>();
  Submission& submission = submissions.at(folder);
  if (stem == "metadata") {
    return read_submission_metadata(read_yaml(file, records), submission.system);
  }

  JsonDocument document;
  const JsonValue json = document.parse(file.read_all(), file.name());
  has_lists ? read_result_lists(json, submission) : read_instance_details(json, submission);
  submission.origin = records.origin();
  submission.has_results = true;
}

}  // namespace

const Reader swe_bench_experiments_reader{recognises_submission, read_submission};

}  // namespace fewrun
