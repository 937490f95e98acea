#include "reconcile/placing.hpp"

#include <algorithm>
#include <iterator>

#include "reconcile/attempt_paths.hpp"

namespace fewrun {
namespace {

/// What the graded runs can tell of an attempt.
class GradedIndex {
 public:
  PathNames tasks;
  PathNames systems;

  /// The one run, or the one system's runs, with a label such as a trial folder's name.
  struct Labelled {
    const EntryKey* key = nullptr;
    int task = 0;
  };

  GradedIndex(RunTable& table, std::span<const std::string> task_ids) : table_(table) {
    std::vector<bool> seen(table.tasks.size());
    for (const auto& [key, entry] : table.entries) {
      bool graded = false;
      for (const RunRow& row : entry.rows) {
        if (!table.detail(row).graded) continue;
        if (!seen[row.task]) tasks.add(table.tasks[row.task]);
        seen[row.task] = true;
        graded = true;
        add_label(key, row);
      }
      if (!graded) continue;
      systems.add(key.system);
      keys_[key.system].push_back(&key);
    }
    for (const auto& [benchmark, listed] : table.listed_tasks) {
      for (const auto& [id, task] : listed) tasks.add(id);
    }
    for (const std::string& id : task_ids) tasks.add(id);
  }

  [[nodiscard]] Labelled labelled(const std::string& trial) const {
    const auto found = labels_.find(trial);
    return found == labels_.end() ? Labelled() : found->second;
  }

  /// The benchmarks on which the system ran this task; or else its only benchmark.
  std::set<std::string> benchmarks(const std::string& system, const std::string& task) {
    std::set<std::string> found;
    const std::vector<const EntryKey*>& keys = keys_[system];
    for (const EntryKey* key : keys) {
      const auto [ran, is_new] = tasks_run_.try_emplace(key);
      if (is_new && keys.size() > 1) {
        for (const RunRow& row : table_.entries.at(*key).rows) ran->second.insert(row.task);
      }
      if (keys.size() == 1 || ran->second.contains(table_.tasks.number(task))) {
        found.insert(key->benchmark);
      }
    }
    return found;
  }

 private:
  void add_label(const EntryKey& key, const RunRow& row) {
    constexpr std::size_t shortest_telling_label = 6;
    const std::string& label = table_.trials[row.trial];
    if (label.size() < shortest_telling_label) return;
    Labelled& held = labels_.try_emplace(label, &key, row.task).first->second;
    if (held.key != &key) held.key = nullptr;
    if (held.task != row.task) held.task = 0;
  }

  RunTable& table_;
  std::unordered_map<std::string, Labelled> labels_;
  std::unordered_map<std::string, std::vector<const EntryKey*>> keys_;
  std::unordered_map<const EntryKey*, std::unordered_set<int>> tasks_run_;
};

struct Placement {
  std::string task;
  std::string system;      ///< Empty where nothing names one.
  bool graded = false;     ///< Whether `system` is surely that of some graded runs.
  bool by_folder = false;  ///< Whether a folder's name gave it.
};

/// `stated_may_be` holds the systems that an attempt's own word is taken for; empty means any.
Placement first_placement(UngradedRun& attempt, const GradedIndex& index, const RunTable& table,
                          const std::set<std::string>& stated_may_be) {
  const PathReading path = read_path(attempt, index.tasks);
  const std::span<const std::string> folders = std::span(path.parts).first(path.folders);
  const std::string& stated = attempt.run.system;
  if (const auto parent = index.systems.find_ending(folders); parent && path.holds_task) {
    return {path.task, parent->name, true, true};
  }
  GradedIndex::Labelled run = index.labelled(attempt.run.trial);
  for (auto part = path.parts.rbegin(); run.key == nullptr && part != path.parts.rend(); ++part) {
    run = index.labelled(*part);
    if (run.key != nullptr && attempt.run.trial.empty()) attempt.run.trial = *part;
  }
  if (run.key != nullptr) {
    const bool takes_task = run.task != 0 && !index.tasks.contains(attempt.run.task);
    return {takes_task ? table.tasks[run.task] : path.task, run.key->system, true};
  }
  if (index.systems.contains(stated) && (stated_may_be.empty() || stated_may_be.contains(stated))) {
    return {path.task, stated, true};
  }
  for (std::size_t end = folders.size(); end > 0; --end) {
    if (const auto above = index.systems.find_ending(folders.first(end))) {
      return {path.task, above->name, true, true};
    }
  }
  const auto folder = std::find_if_not(folders.rbegin(), folders.rend(), is_generic_name);
  // The folder that the user gave is often just where a harness wrote.
  const bool names_system = path.holds_task && folder != folders.rend() &&
                            (stated.empty() || std::next(folder) != folders.rend());
  return {path.task, names_system ? *folder : stated, false, names_system};
}

/// The system of the result files in the nearest folder that has any, if they have only one.
class NearestSystems {
 public:
  explicit NearestSystems(std::span<const ParsedBatch> batches) {
    for (const ParsedBatch& batch : batches) {
      for (auto folder = batch.origin->path; folder.has_relative_path();) {
        folder = folder.parent_path();
        auto& owner = owners_.try_emplace(folder.native(), batch.key.system).first->second;
        if (owner != batch.key.system) owner.reset();
      }
    }
  }

  [[nodiscard]] std::optional<std::string> find(std::filesystem::path folder) const {
    while (folder.has_relative_path()) {
      folder = folder.parent_path();
      if (const auto found = owners_.find(folder.native()); found != owners_.end()) {
        return found->second;
      }
    }
    return std::nullopt;
  }

 private:
  std::unordered_map<std::string, std::optional<std::string>> owners_;
};

/// Gives attempts to the system whose results came with them, or that the user named.
void adopt_attempts(const ParsedRecords& parsed, const Naming& naming,
                    std::vector<Placement>& placements) {
  std::optional<std::string> sole;
  if (parsed.batches.empty() && !naming.system.empty()) sole = naming.system;
  if (parsed.batches.empty() && !sole && naming.for_target) sole = placements.front().system;

  const NearestSystems nearest(parsed.batches);
  std::vector<std::optional<std::string>> owners;
  std::map<std::pair<std::string, std::string>, std::string> claims;
  std::set<std::string> has_own_folder;
  std::set<std::string> contested;
  for (std::size_t at = 0; at < placements.size(); ++at) {
    const Placement& placement = placements[at];
    const UngradedRun& attempt = parsed.attempts[at];
    const auto& owner =
        owners.emplace_back(sole               ? sole
                            : placement.graded ? placement.system
                                               : nearest.find(attempt.origin->path));
    if (!owner || !attempt.trace || placement.system.empty()) continue;
    if (placement.by_folder && placement.system == *owner &&
        (placement.graded || !naming.system.empty())) {
      has_own_folder.insert(*owner);
    }
    const auto claim = claims.try_emplace({*owner, placement.task}, placement.system).first;
    if (claim->second != placement.system) contested.insert(*owner);
  }
  for (std::size_t at = 0; at < placements.size(); ++at) {
    Placement& placement = placements[at];
    if (!owners[at]) continue;
    const bool is_other = contested.contains(*owners[at]) ||
                          (placement.by_folder && has_own_folder.contains(*owners[at]));
    if (placement.system.empty() || !is_other) placement.system = *owners[at];
  }
}

/// Whether these traces all came before, together with the results that they belong to.
bool holds_every_trace(const RunTable& table, std::span<const UngradedRun> attempts) {
  std::unordered_set<TraceId> held;
  for (const RunDetail& detail : table.details) {
    if (detail.trace && detail.graded) held.insert(*detail.trace);
  }
  const auto is_held = [&](const UngradedRun& one) {
    return one.trace && held.contains(*one.trace);
  };
  return std::ranges::any_of(attempts, is_held) &&
         std::ranges::all_of(attempts,
                             [&](const UngradedRun& one) { return !one.trace || is_held(one); });
}

/// Takes out of the table the ungraded runs whose path or system now leads to graded ones.
std::vector<UngradedRun> recall_ungraded(RunTable& table, GradedIndex& index) {
  std::vector<UngradedRun> recalled;
  for (auto& [key, entry] : table.entries) {
    entry.changed |= 0 < std::erase_if(entry.rows, [&](const RunRow& row) {
                       const RunDetail& detail = table.detail(row);
                       if (detail.graded) return false;
                       UngradedRun attempt{.run = {.system = key.system,
                                                   .task = table.tasks[row.task],
                                                   .trial = table.trials[row.trial],
                                                   .fault = detail.fault,
                                                   .fault_detail = detail.fault_detail},
                                           .trace = detail.trace,
                                           .path = detail.path};
                       const Placement placement = first_placement(attempt, index, table, {});
                       if (!placement.graded) return false;
                       const auto benchmarks = index.benchmarks(placement.system, placement.task);
                       attempt.run.benchmark =
                           benchmarks.size() == 1 ? *benchmarks.begin() : key.benchmark;
                       attempt.run.system = placement.system;
                       attempt.run.task = placement.task;
                       if (!std::isnan(row.score)) attempt.run.score = row.score;
                       if (!std::isnan(row.cost_usd)) attempt.run.cost_usd = row.cost_usd;
                       recalled.push_back(std::move(attempt));
                       return true;
                     });
  }
  return recalled;
}

void name_attempt_benchmarks(ParsedRecords& parsed, RunTable& table, GradedIndex& index,
                             BenchmarkChooser& chooser, const Naming& naming) {
  std::map<std::pair<std::string, std::string>, std::vector<UngradedRun*>> undecided;
  for (UngradedRun& attempt : parsed.attempts) {
    Run& run = attempt.run;
    const std::set<std::string> ran_on = index.benchmarks(run.system, run.task);
    const bool follows_runs = !parsed.batches.empty() ||
                              (naming.benchmark.empty() && run.benchmark.empty()) ||
                              ran_on.contains(std::string(default_benchmark));
    if (ran_on.size() == 1 && follows_runs) run.benchmark = *ran_on.begin();
    if (!run.benchmark.empty()) continue;
    undecided[{attempt.origin->root, attempt.origin->data_set}].push_back(&attempt);
  }
  for (const auto& [group, attempts] : undecided) {
    std::unordered_set<int> tasks;
    for (const UngradedRun* attempt : attempts) tasks.insert(table.tasks.number(attempt->run.task));
    const std::string benchmark = chooser.choose(tasks, *attempts.front()->origin);
    for (UngradedRun* attempt : attempts) attempt->run.benchmark = benchmark;
  }
}

}  // namespace

void place_attempts(ParsedRecords& parsed, RunTable& table, BenchmarkChooser& benchmarks,
                    const Naming& naming, std::span<const std::string> task_ids) {
  const bool has_new_runs =
      std::ranges::any_of(table.entries, [](const auto& entry) { return entry.second.changed; });
  const bool may_recall =
      has_new_runs && std::ranges::any_of(table.details, std::logical_not(), &RunDetail::graded);
  if (parsed.attempts.empty() && !may_recall) return;

  GradedIndex index(table, task_ids);
  std::set<std::string> arrived;
  for (const ParsedBatch& batch : parsed.batches) arrived.insert(batch.key.system);
  std::vector<Placement> placements;
  for (UngradedRun& attempt : parsed.attempts) {
    placements.push_back(first_placement(attempt, index, table, arrived));
  }
  if (arrived.empty() && naming.system.empty() &&
      std::ranges::none_of(placements, &Placement::graded) &&
      holds_every_trace(table, parsed.attempts)) {
    placements.clear();
    parsed.attempts.clear();
  }
  if (!placements.empty()) adopt_attempts(parsed, naming, placements);
  for (std::size_t at = 0; at < placements.size(); ++at) {
    UngradedRun& attempt = parsed.attempts[at];
    attempt.run.task = std::move(placements[at].task);
    attempt.run.system = std::move(placements[at].system);
    if (attempt.run.system.empty() && !naming.for_target) {
      const Origin& origin = *attempt.origin;
      attempt.run.system =
          system_from_path({.path = origin.root, .root = origin.root}, origin.path != origin.root);
    }
  }
  name_attempt_benchmarks(parsed, table, index, benchmarks, naming);
  if (!may_recall) return;
  std::ranges::move(recall_ungraded(table, index), std::back_inserter(parsed.attempts));
}

}  // namespace fewrun
