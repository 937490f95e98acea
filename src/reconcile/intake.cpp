#include "reconcile/intake.hpp"

#include <algorithm>
#include <ranges>

#include "core/names.hpp"
#include "fewrun/error.hpp"
#include "reconcile/copies.hpp"
#include "reconcile/corrections.hpp"
#include "reconcile/joining.hpp"
#include "reconcile/placing.hpp"
#include "reconcile/reruns.hpp"
#include "reconcile/task_identity.hpp"

namespace fewrun {
namespace {

/// Moves the parsed batches into the table, skipping any whose fingerprint is already there. A
/// batch that duplicates another in the same import is counted in `copies`; one that a bank holds
/// is not.
void add_batches(RunTable& table, ParsedRecords& parsed, SourceTally& tally, CaseCount& copies) {
  const std::size_t stored_batches = table.batches.size();
  std::unordered_map<std::uint64_t, std::size_t> known;
  for (std::size_t at = 1; at < stored_batches; ++at) known[table.batches[at].fingerprint] = at;

  for (ParsedBatch& batch : parsed.batches) {
    const std::uint64_t batch_fingerprint = fingerprint(batch, table);
    const auto [place, is_new] = known.try_emplace(batch_fingerprint, table.batches.size());
    batch.number = static_cast<int>(place->second);
    tally.batches.push_back({batch.origin->file, is_new ? batch.number : 0});
    table.runs_in_known_batches += is_new ? 0 : std::ssize(batch.rows);
    if (!is_new && place->second < stored_batches) {
      table.batches[place->second].path = batch.origin->path;
    } else if (!is_new) {
      if (copies.count == 0) copies.example = batch.origin->name;
      copies.count += batch.rows.size();
    } else {
      table.batches.emplace_back(batch.origin->name, batch.benchmark_version, batch_fingerprint,
                                 batch.origin->path, batch.origin->setup, batch.stated_system);
      table.batches.back().location = location_of(*batch.origin);
      if (const long replaced = apply_corrections(table, batch, stored_batches); replaced > 0) {
        parsed.warn(fmt::format(
            "{}: has changed since it was imported, so it replaces {} of its earlier version; a "
            "bank keeps those in its table replaced_runs. Give a rerun a trial column, or a file "
            "of its own",
            batch.origin->name, counted(replaced, "run")));
      }
      std::vector<RunRow> rows = std::move(batch.rows);
      for (RunRow& row : rows) row.batch = batch.number;
      Entry& entry = table.entries[batch.key];
      if (entry.rows.empty()) {
        entry.rows = std::move(rows);
      } else {
        entry.rows.insert(entry.rows.end(), rows.begin(), rows.end());
      }
      entry.changed = true;
    }
    batch.rows = {};
  }
}

void warn_of_unlisted_systems(const RunTable& table, const Inputs& inputs, ParsedRecords& parsed) {
  if (inputs.systems_file.empty()) return;
  std::set<std::string> described;
  for (const SystemInfo& system : parsed.systems) described.insert(system.name);
  std::set<std::string> missing;
  for (const auto& [key, entry] : table.entries) {
    const bool is_new = entry.changed || inputs.paths.empty();
    if (is_new && !described.contains(key.system)) missing.insert(key.system);
  }
  if (missing.empty()) return;
  parsed.warn(fmt::format("{}: has no row for {}", inputs.systems_file.string(),
                          abbreviated_list(missing)));
}

void warn_of_unlisted_tasks(const RunTable& table, const Inputs& inputs, ParsedRecords& parsed) {
  if (inputs.tasks_file.empty()) return;
  std::map<std::string_view, std::set<std::string_view>> listed;
  for (const auto& [origin, benchmark, task] : parsed.tasks) {
    if (origin->name == inputs.tasks_file) listed[benchmark].insert(task.id);
  }
  std::set<int> unlisted;
  for (const auto& [key, entry] : table.entries) {
    const auto list = listed.find(key.benchmark);
    if (list == listed.end()) continue;
    for (const RunRow& row : entry.rows) {
      if (!list->second.contains(table.tasks[row.task])) unlisted.insert(row.task);
    }
  }
  if (unlisted.empty()) return;
  parsed.warn(fmt::format(
      "{}: does not list {} with runs, such as '{}'; they stay in the benchmark unless `fit "
      "--only-tasks` retires them",
      inputs.tasks_file.string(), counted(std::ssize(unlisted), "task"),
      table.tasks[*unlisted.begin()]));
}

/// Removes repeated warnings and caps their number, since every trace of a corpus may be damaged.
std::vector<std::string> capped_warnings(std::vector<std::string> warnings) {
  constexpr std::size_t most = 50;
  std::set<std::string> seen;
  std::erase_if(warnings, [&](const std::string& warning) { return !seen.insert(warning).second; });
  if (warnings.size() <= most) return warnings;
  const std::size_t more = warnings.size() - most;
  warnings.resize(most);
  warnings.push_back(fmt::format("and {} about the files", counted(more, "more warning")));
  return warnings;
}

/// Throws if the paths yielded nothing usable. The message quotes the readers' first warnings,
/// since they give the cause, such as patches that have not been graded yet.
void require_records(const Inputs& inputs, const ParsedRecords& parsed) {
  const auto is_from_paths = [&](const ListedTask& listed) {
    return inputs.tasks_file.empty() || listed.origin->name != inputs.tasks_file;
  };
  if (inputs.paths.empty() || !parsed.batches.empty() || !parsed.ungraded_runs.empty() ||
      std::ranges::any_of(parsed.tasks, is_from_paths) ||
      (!parsed.systems.empty() && parsed.warnings.empty())) {
    return;
  }
  std::string causes;
  for (const std::string& warning : parsed.warnings | std::views::take(3)) causes += "\n" + warning;
  fail("{}: no usable outcomes: it holds no runs{}", inputs.paths.front().string(), causes);
}

void identify(ParsedRecords& parsed, RunTable& table, BenchmarkChooser& benchmarks,
              const Naming& naming) {
  name_systems(parsed, table, naming);
  benchmarks.name_all(parsed);
  separate_settings(parsed, table, naming);
  const std::map<std::string, SystemInfo> stored_systems = table.systems;
  for (const SystemInfo& system : parsed.systems) {
    table.describe(system);
    // Result files only fill the gaps in what a bank knows, which may have come from --systems.
    const auto known = stored_systems.find(system.name);
    if (known != stored_systems.end() && !parsed.listed_systems.contains(system.name))
      table.describe(known->second);
  }
  warn_of_renumbered_tasks(parsed, table);
  // Later descriptions overwrite earlier ones. The tasks file was read first and must win over the
  // texts in harness output, so the list is applied in reverse.
  for (const auto& listed : std::views::reverse(parsed.tasks)) {
    table.describe(listed.benchmark, listed.task);
  }
}

void deduplicate(ParsedRecords& parsed, RunTable& table, SourceTally& tally) {
  CaseCount copies;
  add_batches(table, parsed, tally, copies);
  merge_numeric_ids(table);
  bool may_be_reruns = copies.count > 0;
  RerunChecks reruns(parsed);
  for (auto& [key, entry] : table.entries) {
    if (!entry.changed) continue;
    drop_copies(table, entry, [&](const RunRow& copy, const RunRow& original) {
      may_be_reruns |= copy.trial == 0;
      if (copies.count++ > 0) return;
      const std::string& first = table.batches[original.batch].file;
      const std::string& second = table.batches[copy.batch].file;
      copies.example = first == second ? first : fmt::format("{} and {}", first, second);
    });
    reruns.check(table, key, entry);
  }
  if (copies.count > 0) {
    parsed.warn(fmt::format("{} given more than once (as in {}): each counts once{}",
                            counted(copies.count, "run"), copies.example,
                            may_be_reruns ? ". Give true reruns a trial column" : ""));
  }
  parsed.warnings.append_range(reruns.warnings());
}

void join(ParsedRecords& parsed, RunTable& table, BenchmarkChooser& benchmarks,
          const Naming& naming) {
  place_ungraded_runs(parsed, table, benchmarks, naming);
  if (const CaseCount guessed = join_ungraded_runs(table, parsed.ungraded_runs);
      guessed.count > 0) {
    parsed.warn(
        fmt::format("{} could belong to any of several trials (such as {}), and went to the first",
                    counted(guessed.count, "trace"), guessed.example));
  }
}

}  // namespace

IntakeReport read_into_table(RunTable& table, const Inputs& inputs, const IntakeOptions& options,
                             SourceTally& tally) {
  ParsedRecords parsed(table, options.on_trace);
  parsed.request = options.request;
  tally.files = read_inputs(inputs, parsed);
  parsed.warnings = capped_warnings(std::move(parsed.warnings));
  require_records(inputs, parsed);

  BenchmarkChooser benchmarks(table, options.naming);
  identify(parsed, table, benchmarks, options.naming);
  deduplicate(parsed, table, tally);
  join(parsed, table, benchmarks, options.naming);
  warn_of_unlisted_systems(table, inputs, parsed);
  warn_of_unlisted_tasks(table, inputs, parsed);

  tally.runs_without_outcome = parsed.runs_without_outcome;
  tally.runs_replaced = parsed.runs_replaced;
  for (const ParsedBatch& batch : parsed.left_out) {
    tally.runs_left_out += std::ssize(batch.rows);
    tally.batches.push_back({batch.origin->file, 0, FileUse::ignored});
  }
  if (tally.runs_left_out > 0 && !options.expects_other_benchmarks) {
    parsed.warn(fmt::format("{} on other benchmarks than {} left out",
                            counted(tally.runs_left_out, "run"), options.naming.benchmark));
  }
  IntakeReport report{.warnings = std::move(parsed.warnings)};
  for (const ParsedBatch& batch : parsed.batches) report.entries.insert(batch.key);
  for (const UngradedRun& ungraded : parsed.ungraded_runs) {
    report.entries.insert({ungraded.run.benchmark, ungraded.run.system});
    report.agent_broke |= ungraded.run.fault == Fault::infrastructure;
  }
  return report;
}

void count_broken_as_failures(RunTable& table, Entry& entry) {
  for (RunRow& row : entry.rows) {
    if (!table.is_broken(row)) continue;
    table.details[row.detail].counted_as_failure = true;
    entry.changed = true;
  }
}

}  // namespace fewrun
