#include "reconcile/loaded_source.hpp"

#include <algorithm>

#include "bank/stored_runs.hpp"
#include "bank/trace_codec.hpp"
#include "core/names.hpp"
#include "fewrun/error.hpp"
#include "harnesses/known_folders.hpp"
#include "reconcile/retries.hpp"
#include "text/trace_features.hpp"

namespace fewrun {

SourceParts::SourceParts(const Source& source)
    : inputs{.systems_file = source.systems_file,
             .tasks_file = source.tasks_file,
             .progress = source.progress,
             .written_since = source.written_since,
             .in_memory = source.in_memory,
             .remember_columns = source.remember_columns},
      options{.naming = {.benchmark = source.benchmark,
                         .system = source.system,
                         .same_system = source.same_system},
              .request = {.columns = {source.columns, source.metrics},
                          .metrics = MetricChoice(source.metrics),
                          .benchmark = source.benchmark,
                          .task_ids = {source.task_ids.begin(), source.task_ids.end()}},
              .expects_other_benchmarks = source.is_for_suite} {
  if (source.paths.empty() && source.tasks_file.empty() && source.systems_file.empty()) {
    fail("no file was given to read");
  }
  for (const std::filesystem::path& path : source.paths) {
    if (!source.in_memory.contains(path) && bank::Bank::is_bank(path)) {
      banks.emplace_back(path);
    } else if (std::error_code absent; exists(path / history_journal_name, absent)) {
      banks.emplace_back(path / history_bank_name);
    } else {
      inputs.paths.push_back(path == "-" ? "/dev/stdin" : path);
    }
  }
  options.request.columns.add_evidence(source.evidence, banks.empty());
  options.request.columns.add_evidence(source.optional_evidence, false);
}

LoadedSource::LoadedSource(const Source& source, LoadedAs role)
    : traced_runs(source.traced_runs),
      with_traces_(source.with_traces),
      with_terms_(role == LoadedAs::references),
      evidence_(source.evidence) {
  SourceParts parts(source);
  banks_ = std::make_shared<std::vector<bank::Bank>>(std::move(parts.banks));
  for (const bank::Bank& bank : banks()) bank::load_runs(bank, table, &bank != banks().data());
  parts.options.naming.for_target = role != LoadedAs::references;
  parts.options.naming.for_several = role == LoadedAs::several_targets;
  tally.banks = std::ssize(banks());
  IntakeReport report;
  const auto read = [&](bank::Bank* keeper) {
    parts.options.on_trace = [&](TraceId id, const Trace& trace) {
      if (keeper != nullptr) keeper->store_trace(id, trace);
      if (source.keep_traces) keep_trace(id, trace);
      if (with_traces_ && !streamed_features_.contains(id))
        streamed_features_[id] = text::trace_features(trace, with_terms_);
    };
    if (keeper == nullptr && !with_traces_ && !source.keep_traces) parts.options.on_trace = nullptr;
    report = read_into_table(table, parts.inputs, parts.options, tally);
  };
  if (source.trace_bank.empty()) {
    read(nullptr);
  } else {
    bank::Bank::update(source.trace_bank, [&](bank::Bank& keeper) {
      for (const bank::Bank& bank : banks()) bank::copy_traces(bank, keeper);
      read(&keeper);
      return true;
    });
    banks_->emplace_back(source.trace_bank);
  }
  for (const bank::Bank& bank : banks()) stored_spaces_.push_back(bank.vector_spaces());
  agent_broke = report.agent_broke;
  warnings = std::move(report.warnings);
  std::erase_if(table.entries, [](const auto& entry) { return entry.second.rows.empty(); });
  if (auto warning = drop_retries_of_failures(table)) warnings.push_back(*std::move(warning));
  if (!source.errors_as_failures) return;
  for (auto& [key, entry] : table.entries) count_broken_as_failures(table, entry);
}

std::vector<std::vector<TraceVector>> LoadedSource::vectors(
    const std::vector<TraceId>& traces) const {
  std::vector<std::vector<TraceVector>> vectors(traces.size());
  if (!with_traces_) return vectors;
  parallel_for(static_cast<int>(traces.size()), [&](int at) {
    const TraceId id = traces[at];
    std::vector<TraceVector>& own = vectors[at];
    if (const auto found = streamed_features_.find(id); found != streamed_features_.end()) {
      own.push_back(found->second);
    }
    for (std::size_t which = 0; which < banks().size(); ++which) {
      const bank::Bank& bank = banks()[which];
      if (!bank.has_trace(id)) continue;
      // Features are recomputed and never stored, so that they always match this release.
      if (own.empty()) own.push_back(text::trace_features(bank.trace(id), with_terms_));
      for (const VectorSpace& space : stored_spaces_[which]) {
        if (std::ranges::contains(own, space, &TraceVector::space)) continue;
        if (auto values = bank.vector(id, space)) own.emplace_back(space, *std::move(values));
      }
    }
  });
  return vectors;
}

/// Packing takes longer than reading, so it starts only once the traces fill much memory.
void LoadedSource::keep_trace(TraceId id, const Trace& trace) {
  constexpr std::size_t most_unpacked_bytes = 2UZ << 30U;
  auto& read = kept_traces_[id];
  if (read) return;
  kept_bytes_ += trace.bytes();
  if (kept_bytes_ <= most_unpacked_bytes) {
    read = [kept = std::make_shared<const Trace>(trace)] { return kept; };
    return;
  }
  read = [packed = std::make_shared<bank::PackedTrace>(bank::pack_trace(trace))] {
    return std::make_shared<const Trace>(bank::unpack_trace(*packed).value());
  };
}

TraceFile LoadedSource::trace_file(const RunDetail& run) const {
  const TraceId id = *run.trace;
  if (const auto kept = kept_traces_.find(id); kept != kept_traces_.end())
    return {run.trace_file, kept->second};
  return {run.trace_file, [id, banks = banks_] {
            auto holder = banks->begin();
            while (holder + 1 != banks->end() && !holder->has_trace(id)) ++holder;
            return std::make_shared<const Trace>(holder->trace(id));
          }};
}

bool LoadedSource::weighs_number(const std::string& name) const {
  return with_traces_ || std::ranges::contains(evidence_, name);
}

void RunStatusCounts::add(const RunTable& table, const EntryKey& key, const Entry& entry) {
  for (const RunRow& row : entry.rows) {
    if (row.detail == 0) {
      ++scored;
      continue;
    }
    const RunDetail& detail = table.detail(row);
    const auto name = [&] {
      return table.tasks[row.task] + (key.system.empty() ? "" : " by " + key.system);
    };
    traced += detail.trace ? 1 : 0;
    if (table.score(row)) {
      ++scored;
      unclear += detail.fault == Fault::unknown ? 1 : 0;
    } else if (!table.is_broken(row)) {
      if (ungraded++ == 0) first_ungraded_ = name();
    } else if (broken++ == 0) {
      first_broken_ =
          name() + (detail.fault_detail.empty() ? "" : ": ") +
          detail.fault_detail.substr(0, std::min(detail.fault_detail.find('\n'), 100UZ));
    }
  }
}

std::string RunStatusCounts::ungraded_warning() const {
  return fmt::format("{} with no outcome (such as {}): not graded, and not failed",
                     counted(ungraded, "run"), first_ungraded_);
}

std::vector<std::string> RunStatusCounts::warnings() const {
  std::vector<std::string> found;
  if (broken > 0) {
    found.push_back(
        fmt::format("{} broken by the infrastructure (such as {}): no score, and not "
                    "failed; --errors-as-failures would score them 0",
                    counted(broken, "run"), first_broken_));
  }
  if (unclear > 0) {
    found.push_back(
        fmt::format("{} ended in an error whose cause the files do not give: counted "
                    "as failed, as leaderboards do",
                    counted(unclear, "run")));
  }
  if (ungraded > 0) found.push_back(ungraded_warning());
  return found;
}

void RunStatusCounts::require_usable(const Source& source) const {
  if (scored > 0 || broken == 0) return;
  fail(
      "{}: no usable outcomes: the infrastructure broke {} (such as {}). Run them again, or score "
      "them 0 with {}",
      source_name(source), counted(broken, "run"), first_broken_,
      option_name("errors_as_failures"));
}

BankCounts count_runs(const RunTable& table, const std::string& benchmark) {
  RunStatusCounts census;
  std::set<std::string_view> systems;
  long tasks = 0;
  for (const std::string& name : table.benchmarks()) {
    if (!benchmark.empty() && name != benchmark) continue;
    std::vector<bool> ran(table.tasks.size());
    for (auto entry = table.entries.lower_bound({name, ""});
         entry != table.entries.end() && entry->first.benchmark == name; ++entry) {
      census.add(table, entry->first, entry->second);
      if (!entry->second.rows.empty()) systems.insert(entry->first.system);
      for (const RunRow& row : entry->second.rows) ran[row.task] = true;
    }
    const auto listed = table.listed_tasks.find(name);
    const bool has_list = listed != table.listed_tasks.end();
    tasks += has_list ? std::ssize(listed->second) : 0;
    for (int task = 0; task < table.tasks.size(); ++task) {
      tasks += ran[task] && !(has_list && listed->second.contains(table.tasks[task])) ? 1 : 0;
    }
  }
  return {.systems = std::ssize(systems),
          .tasks = tasks,
          .runs = census.scored + census.broken + census.ungraded,
          .traces = census.traced,
          .broken = census.broken,
          .ungraded = census.ungraded};
}

std::string picked_name(const Source& source, const std::set<std::string>& names,
                        const std::string& wanted, std::string_view what) {
  if (const std::string* found = find_named(names, wanted, {}, NameMatch::normalized))
    return *found;
  const std::vector<std::string> choices(names.begin(), names.end());
  fail("{}: holds no {} {}; the closest is {}, of {}", source_name(source), what, wanted,
       closest_name(wanted, choices), abbreviated_list(names));
}

std::string source_name(const Source& source) {
  if (source.paths.empty()) {
    return source.tasks_file.empty() ? source.systems_file : source.tasks_file;
  }
  if (source.paths.size() == 1) return source.paths.front();
  return fmt::format("{} and {}", source.paths.front().string(),
                     counted(std::ssize(source.paths) - 1, "more path"));
}

}  // namespace fewrun
