#include "fewrun/sources.hpp"

#include <algorithm>
#include <iterator>

#include "bank/stored_runs.hpp"
#include "fewrun/error.hpp"
#include "reconcile/loaded_source.hpp"

namespace fewrun {
namespace {

/// Fills in the result's benchmarks and warnings from the entries that the source changed or
/// mentions. Also applies `source.errors_as_failures` to those entries.
void describe_import(const Source& source, RunTable& table, const IntakeReport& report,
                     ImportResult& result) {
  RunStatusCounts census;
  std::set<std::string> benchmarks;
  for (auto& [key, entry] : table.entries) {
    if (!entry.changed && !report.entries.contains(key)) continue;
    if (source.errors_as_failures) count_broken_as_failures(table, entry);
    census.add(table, key, entry);
    benchmarks.insert(key.benchmark);
  }
  if (census.ungraded == 0) census.require_usable(source);
  result.benchmarks.assign(benchmarks.begin(), benchmarks.end());
  result.warnings = report.warnings;
  std::ranges::move(census.warnings(), std::back_inserter(result.warnings));
}

}  // namespace

ImportResult import_runs(const std::filesystem::path& bank_path, const Source& source) {
  ImportResult result;
  SourceParts parts(source);
  std::error_code absent;
  if (std::ranges::any_of(source.paths,
                          [&](const auto& path) { return equivalent(path, bank_path, absent); })) {
    fail("{}: cannot be imported into itself", bank_path.string());
  }
  bank::Bank::update(bank_path, [&](bank::Bank& bank) {
    RunTable table;
    bank::load_runs(bank, table);
    result.before = count_runs(table);
    SourceTally tally = SourceTally::starting_at(table);
    tally.banks = std::ssize(parts.banks);
    for (const bank::Bank& other : parts.banks) {
      bank::load_runs(other, table, true);
      result.changed |= bank::copy_traces(other, bank);
    }
    parts.options.on_trace = [&](TraceId id, const Trace& trace) { bank.store_trace(id, trace); };
    describe_import(source, table, read_into_table(table, parts.inputs, parts.options, tally),
                    result);
    tally.add_to(source.account, table, [](const EntryKey&) { return true; });
    result.files_ignored = std::ranges::count(tally.files, FileUse::ignored);
    result.files_read = tally.files.size() - result.files_ignored - !source.tasks_file.empty() -
                        !source.systems_file.empty();
    result.changed = bank::save_runs(bank, table) || result.changed;
    result.after = count_runs(table);
    return result.changed;
  });
  return result;
}

}  // namespace fewrun
