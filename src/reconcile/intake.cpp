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

/// Moves the batches' rows into the table, but for those that it has seen whole.
void admit_batches(RunTable& table, ParsedRecords& parsed, IntakeReport& report,
                   CaseCount& copies) {
  const std::size_t held_batches = table.batches.size();
  std::unordered_map<std::uint64_t, std::size_t> known;
  for (std::size_t at = 1; at < held_batches; ++at) known[table.batches[at].fingerprint] = at;

  for (ParsedBatch& batch : parsed.batches) {
    report.entries.insert(batch.key);
    const std::uint64_t mark = fingerprint(batch, table);
    std::vector<RunRow> rows = std::move(batch.rows);
    const auto [place, is_new] = known.try_emplace(mark, table.batches.size());
    if (!is_new && place->second < held_batches) {
      table.batches[place->second].path = batch.origin->path;
    } else if (!is_new) {
      if (copies.count == 0) copies.example = batch.origin->name;
      copies.count += rows.size();
    } else {
      table.batches.emplace_back(batch.origin->name, batch.benchmark_version, mark,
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
  if (repeats.unlike_reruns.count > 0) {
    parsed.warn(fmt::format(
        "{} count as trials of one system, but score too differently for that; give different "
        "agents' results one at a time",
        repeats.unlike_reruns.example));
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
  parsed.warn(fmt::format("{}: has no row for {}", inputs.systems_file.string(), some_of(missing)));
}

/// Of a corpus of damaged traces, the first few are enough to name.
std::vector<std::string> abridged(std::vector<std::string> warnings) {
  constexpr std::size_t most = 50;
  std::set<std::string> seen;
  std::erase_if(warnings, [&](const std::string& warning) { return !seen.insert(warning).second; });
  if (warnings.size() <= most) return warnings;
  const std::size_t more = warnings.size() - most;
  warnings.resize(most);
  warnings.push_back(fmt::format("and {} about the files", counted(more, "more warning")));
  return warnings;
}

/// The readers' warnings hold the cause, such as patches that have not been graded yet.
void require_records(const Inputs& inputs, const ParsedRecords& parsed) {
  const auto is_from_paths = [&](const ListedTask& listed) {
    return inputs.tasks_file.empty() || listed.origin->name != inputs.tasks_file;
  };
  if (inputs.paths.empty() || !parsed.batches.empty() || !parsed.attempts.empty() ||
      std::ranges::any_of(parsed.tasks, is_from_paths) ||
      (!parsed.systems.empty() && parsed.warnings.empty())) {
    return;
  }
  std::string causes;
  for (const std::string& warning : parsed.warnings | std::views::take(3)) causes += "\n" + warning;
  fail("{}: no usable outcomes: it holds no runs{}", inputs.paths.front().string(), causes);
}

}  // namespace

IntakeReport take_in(RunTable& table, const Inputs& inputs, const IntakeOptions& options) {
  IntakeReport report;
  ParsedRecords parsed(table, options.on_trace);
  report.files = read_inputs(inputs, parsed);
  parsed.warnings = abridged(std::move(parsed.warnings));

  require_records(inputs, parsed);

  name_systems(parsed, table, options.naming);
  std::set<std::string> described;
  const std::map<std::string, SystemInfo> held = table.systems;
  for (const SystemInfo& system : parsed.systems) {
    table.describe(system);
    described.insert(system.name);
    // Result files only fill the gaps in what a bank knows, which may have come from --systems.
    const auto known = held.find(system.name);
    if (known != held.end() && !parsed.tabled_systems.contains(system.name))
      table.describe(known->second);
  }
  BenchmarkChooser benchmarks(table, options.naming);
  benchmarks.name_all(parsed);
  // The tasks file was read first, and its texts must outlast those of harnesses.
  for (const auto& listed : std::views::reverse(parsed.tasks)) {
    table.describe(listed.benchmark, listed.task);
  }

  CopyReport repeats;
  admit_batches(table, parsed, report, repeats.copies);
  for (auto& [key, entry] : table.entries) {
    if (entry.changed) drop_copies(table, key, entry, repeats);
  }
  place_attempts(parsed, table, benchmarks, options.naming, inputs.task_ids);
  for (const UngradedRun& attempt : parsed.attempts) {
    report.entries.insert({attempt.run.benchmark, attempt.run.system});
    report.agent_broke |= attempt.run.fault == Fault::infrastructure;
  }
  warn_of_repeats(repeats, join_attempts(table, parsed.attempts), parsed);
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
