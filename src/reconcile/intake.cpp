#include "reconcile/intake.hpp"

#include <algorithm>
#include <ranges>

#include "core/names.hpp"
#include "fewrun/error.hpp"
#include "reconcile/copies.hpp"
#include "reconcile/joining.hpp"
#include "reconcile/placing.hpp"

namespace fewrun {
namespace {

/// Moves the parsed batches into the table, skipping any whose fingerprint is already there. A
/// batch that duplicates another in the same import is counted in `copies`; one that a bank holds
/// is not.
void add_batches(RunTable& table, ParsedRecords& parsed, IntakeReport& report, CaseCount& copies) {
  const std::size_t stored_batches = table.batches.size();
  std::unordered_map<std::uint64_t, std::size_t> known;
  for (std::size_t at = 1; at < stored_batches; ++at) known[table.batches[at].fingerprint] = at;

  for (ParsedBatch& batch : parsed.batches) {
    report.entries.insert(batch.key);
    const std::uint64_t batch_fingerprint = fingerprint(batch, table);
    std::vector<RunRow> rows = std::move(batch.rows);
    const auto [place, is_new] = known.try_emplace(batch_fingerprint, table.batches.size());
    if (!is_new && place->second < stored_batches) {
      table.batches[place->second].path = batch.origin->path;
    } else if (!is_new) {
      if (copies.count == 0) copies.example = batch.origin->name;
      copies.count += rows.size();
    } else {
      table.batches.emplace_back(batch.origin->name, batch.benchmark_version, batch_fingerprint,
                                 batch.origin->path);
      for (RunRow& row : rows) row.batch = static_cast<int>(place->second);
      Entry& entry = table.entries[batch.key];
      if (entry.rows.empty()) {
        entry.rows = std::move(rows);
      } else {
        entry.rows.insert(entry.rows.end(), rows.begin(), rows.end());
      }
      entry.changed = true;
    }
  }
}

void warn_of_repeats(const CopyReport& repeats, const CaseCount& guessed, ParsedRecords& parsed) {
  if (repeats.copies.count > 0) {
    parsed.warn(fmt::format(
        "{} given more than once (as in {}): each counts once. Give true reruns a trial column",
        counted(repeats.copies.count, "run"), repeats.copies.example));
  }
  if (repeats.unlabelled_repeats.count > 0) {
    parsed.warn(fmt::format(
        "{} with several runs that no trial label tells apart (such as {}): they count as separate "
        "trials",
        counted(repeats.unlabelled_repeats.count, "task"), repeats.unlabelled_repeats.example));
  }
  if (repeats.inconsistent_reruns.count > 0) {
    parsed.warn(fmt::format(
        "{} count as trials of one system, but score too differently for that; give different "
        "agents' results one at a time",
        repeats.inconsistent_reruns.example));
  }
  if (guessed.count > 0) {
    parsed.warn(
        fmt::format("{} could belong to any of several trials (such as {}), and went to "
                    "the first",
                    counted(guessed.count, "trace"), guessed.example));
  }
}

void warn_of_unlisted(const RunTable& table, const Inputs& inputs, ParsedRecords& parsed,
                      const std::set<std::string>& described) {
  if (inputs.systems_file.empty()) return;
  std::set<std::string> missing;
  for (const auto& [key, entry] : table.entries) {
    const bool is_new = entry.changed || inputs.paths.empty();
    if (is_new && !described.contains(key.system)) missing.insert(key.system);
  }
  if (missing.empty()) return;
  parsed.warn(fmt::format("{}: has no row for {}", inputs.systems_file.string(),
                          abbreviated_list(missing)));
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

}  // namespace

IntakeReport read_into_table(RunTable& table, const Inputs& inputs, const IntakeOptions& options) {
  IntakeReport report;
  ParsedRecords parsed(table, options.on_trace);
  report.files = read_inputs(inputs, parsed);
  parsed.warnings = capped_warnings(std::move(parsed.warnings));

  require_records(inputs, parsed);

  name_systems(parsed, table, options.naming);
  std::set<std::string> described;
  const std::map<std::string, SystemInfo> stored_systems = table.systems;
  for (const SystemInfo& system : parsed.systems) {
    table.describe(system);
    described.insert(system.name);
    // Result files only fill the gaps in what a bank knows, which may have come from --systems.
    const auto known = stored_systems.find(system.name);
    if (known != stored_systems.end() && !parsed.listed_systems.contains(system.name))
      table.describe(known->second);
  }
  BenchmarkChooser benchmarks(table, options.naming);
  benchmarks.name_all(parsed);
  // Later descriptions overwrite earlier ones. The tasks file was read first and must win over the
  // texts in harness output, so the list is applied in reverse.
  for (const auto& listed : std::views::reverse(parsed.tasks)) {
    table.describe(listed.benchmark, listed.task);
  }

  CopyReport repeats;
  add_batches(table, parsed, report, repeats.copies);
  for (auto& [key, entry] : table.entries) {
    if (entry.changed) drop_copies(table, key, entry, repeats);
  }
  place_ungraded_runs(parsed, table, benchmarks, options.naming, inputs.task_ids);
  for (const UngradedRun& ungraded : parsed.ungraded_runs) {
    report.entries.insert({ungraded.run.benchmark, ungraded.run.system});
    report.agent_broke |= ungraded.run.fault == Fault::infrastructure;
  }
  warn_of_repeats(repeats, join_ungraded_runs(table, parsed.ungraded_runs), parsed);
  warn_of_unlisted(table, inputs, parsed, described);
  report.warnings = std::move(parsed.warnings);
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
