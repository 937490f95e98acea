// Reads a clone of OpenHands/openhands-index-results: each entry's metadata.json, scores.json and
// instance_results/<benchmark>.json.
#include <cmath>
#include <map>
#include <set>

#include "core/lineage.hpp"
#include "fewrun/error.hpp"
#include "files/json_files.hpp"
#include "files/tables/cells.hpp"
#include "harnesses/leaderboards.hpp"
#include "harnesses/run_fields.hpp"
#include "harnesses/stated_total.hpp"

namespace fewrun {
namespace {

/// One model in one agent. Its three kinds of file may come in any order.
struct IndexEntry {
  SystemInfo system;
  std::map<std::string, double> published;  ///< The score in scores.json, in percent, by benchmark.
  std::map<std::string, std::vector<harnesses::PendingRun>> runs;  ///< By benchmark.
};

/// The Index scores an entry over all of a benchmark's tasks, though its file may omit some. Adds
/// those as failures, if that is nearer to the published score.
void fail_omitted_tasks(std::vector<harnesses::PendingRun>& runs, std::set<std::string> omitted,
                        double published) {
  double solved = 0;
  for (const auto& [run, origin] : runs) {
    solved += *run.score;
    omitted.erase(run.task);
  }
  const auto gap = [&](std::size_t tasks) { return std::abs(solved / tasks - published); };
  if (gap(runs.size() + omitted.size()) >= gap(runs.size())) return;
  const auto [first, origin] = runs.front();
  for (const std::string& task : omitted) {
    runs.push_back({{.system = first.system,
                     .task = task,
                     .benchmark = first.benchmark,
                     .score = 0,
                     .fault = Fault::unknown,
                     .fault_detail = "omitted, and failed in the published score"},
                    origin});
  }
}

class IndexEntries final : public Pending {
 public:
  IndexEntry& at(const std::filesystem::path& folder) {
    const std::filesystem::path above = folder.parent_path();
    const bool alternative = above.parent_path().filename() == "alternative_agents";
    const std::string agent = alternative ? above.filename().string() : "openhands";
    const std::string name = agent + "__" + folder.filename().string();
    IndexEntry fresh{{.name = name, .model = folder.filename(), .harness = agent}};
    return entries_.try_emplace(name, std::move(fresh)).first->second;
  }

  void finish(Records& records) override {
    const std::map<std::string, std::set<std::string>> tasks = tasks_by_benchmark(records);
    for (auto& [name, entry] : entries_) {
      if (entry.runs.empty()) continue;
      entry.system.family = model_family(entry.system.model);
      records.add_system(entry.system);
      for (auto& [benchmark, runs] : entry.runs) {
        const auto published = entry.published.find(benchmark);
        const bool is_published = published != entry.published.end();
        if (is_published) fail_omitted_tasks(runs, tasks.at(benchmark), published->second / 100);
        harnesses::RunTotal total;
        for (auto& [run, origin] : runs) {
          total.add(run);
          records.set_origin(origin);
          records.add_run(std::move(run));
        }
        if (!is_published) continue;
        total.check({fmt::format("{} on {}", name, benchmark),
                     published->second / 100,
                     {},
                     "it is of another run, or counts omitted tasks, which --tasks would list"},
                    records);
      }
    }
  }

 private:
  /// The tasks that any entry ran, or the listed ones if they include all of those.
  [[nodiscard]] std::map<std::string, std::set<std::string>> tasks_by_benchmark(
      const Records& records) const {
    std::map<std::string, std::set<std::string>> tasks;
    for (const auto& [name, entry] : entries_) {
      for (const auto& [benchmark, runs] : entry.runs) {
        for (const auto& [run, origin] : runs) tasks[benchmark].insert(run.task);
      }
    }
    for (auto& [benchmark, ids] : tasks) {
      if (std::ranges::includes(records.request.task_ids, ids))
        ids.insert_range(records.request.task_ids);
    }
    return tasks;
  }

  std::map<std::string, IndexEntry> entries_;
};

void read_index_scores(JsonValue scores, IndexEntry& entry) {
  for (const JsonValue score : scores.items()) {
    // Other metrics leave some tasks out.
    if (score["metric"].string() == "accuracy" && score["score"].number()) {
      entry.published[std::string(score["benchmark"].string())] = *score["score"].number();
    }
    // A system has one date: that of its first submission.
    const std::string date(score["submission_time"].string().substr(0, 10));
    if (date_in_years(date) && (entry.system.date.empty() || date < entry.system.date)) {
      entry.system.date = date;
    }
  }
}

void read_index_runs(JsonValue results, const std::string& benchmark, IndexEntry& entry,
                     Records& records) {
  for (const auto& [task, result] : results.fields()) {
    // Some files have a "component_scores" key among their tasks.
    if (task == "component_scores" || !result.has("resolved")) continue;
    Run run{.system = entry.system.name,
            .task = name_cell(task),
            .benchmark = benchmark,
            .score = result["resolved"].is_true() ? 1 : 0,
            .cost_usd = harnesses::known_cost(result["cost"].number())};
    if (!result["resolved"]) {
      run.fault = Fault::unknown;
      run.fault_detail = "no outcome was recorded";
    }
    entry.runs[benchmark].push_back({std::move(run), records.origin()});
  }
}

bool is_index_results(const InputFile& file) {
  return file.path().parent_path().filename() == "instance_results" &&
         file.path().extension() == ".json";
}

bool recognises_index_file(const InputFile& file) {
  if (is_index_results(file)) return true;
  if (file.path().filename() == "metadata.json") {
    return json_head(file).has_all({"agent_name", "model"});
  }
  return file.path().filename() == "scores.json" &&
         json_head(file).has_all({"benchmark", "score", "metric"});
}

void read_index_file(InputFile& file, Records& records) {
  const std::filesystem::path folder = file.path().parent_path();
  const bool has_runs = is_index_results(file);
  IndexEntry& entry = records.pending<IndexEntries>().at(has_runs ? folder.parent_path() : folder);
  JsonDocument document;
  const JsonValue json = document.parse(file.read_all(), file.name());
  if (has_runs) return read_index_runs(json, file.path().stem(), entry, records);
  if (file.path().stem() == "scores") return read_index_scores(json, entry);
  if (json["model"].is_string()) entry.system.model = json["model"].string();
  // Some alternative agents' files still give the default agent's name.
  const std::string_view agent = json["agent_name"].string();
  if (!agent.empty() && !agent.starts_with("OpenHands")) entry.system.harness = agent;
  if (entry.system.harness == "openhands") entry.system.harness = "OpenHands";
}

}  // namespace

const Reader openhands_index_reader{recognises_index_file, read_index_file};

}  // namespace fewrun
