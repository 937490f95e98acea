#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "fewrun/json.hpp"
#include "fewrun/parallel.hpp"
#include "fewrun/runs.hpp"

// Reads runs from banks and result files: as the references that a calibration is fitted to, as the
// runs of one target system, or into a bank. docs/counting.md gives the rules.

namespace fewrun {

namespace bank {
struct TracedRun;
}

/// What became of some files, or some runs. Each one that was read is in one of the other counts.
struct InputCounts {
  long read = 0;
  long used = 0;
  long replaced = 0;  ///< Copies, and results that a later one superseded.
  long broken = 0;    ///< Files that could not be read; runs that the infrastructure broke.
  /// Files that hold no results; runs with no outcome; and both where they are of a system or a
  /// benchmark that was not asked for.
  long ignored = 0;

  InputCounts& operator+=(const InputCounts& other) {
    read += other.read;
    used += other.used;
    replaced += other.replaced;
    broken += other.broken;
    ignored += other.ignored;
    return *this;
  }
};

struct InputAccount {
  InputCounts files;
  InputCounts runs;
};

/// Where to read runs from, and how to read them.
struct Source {
  std::vector<std::filesystem::path> paths;  ///< Banks, result files, folders or archives.
  /// Names the benchmark of runs that state none, and picks one where there are several.
  std::string benchmark;
  /// Names the system of runs that state none. `load_target` also uses it to pick one of several.
  std::string system;
  std::filesystem::path systems_file;  ///< Model, family, harness and date of each system.
  std::filesystem::path tasks_file;    ///< Task ids and texts.
  bool errors_as_failures = false;     ///< Score 0 for runs that the infrastructure broke.
  bool with_traces = true;             ///< Also turn traces into vectors, and load stored ones.
  Progress progress;
  /// The benchmark's task ids, if known. They let a trace that has no graded run be matched to its
  /// task by path, even if the id has characters that a file name cannot: "suite__x.json" is
  /// matched to "suite/x".
  std::vector<std::string> task_ids;
  /// Files in folders are skipped if they were last written before this time.
  std::optional<std::filesystem::file_time_type> written_since;
  InMemoryInputs in_memory;  ///< A path named here is read from memory, and not from disk.
  /// Which heading holds which field, each as "score=verdict". docs/file-formats.md lists the
  /// fields.
  std::vector<std::string> columns;
  /// The scorers, rewards, filters, reducers or parts of a score to read, where files offer
  /// several.
  std::vector<std::string> metrics;
  /// Count runs as one system's although their settings, or their files, suggest several.
  bool same_system = false;
  InputAccount* account = nullptr;  ///< If set, what is read is added to it.
  /// Headings of numbers measured on runs, such as grades. Some table must have each.
  std::vector<std::string> evidence;
  std::vector<std::string> optional_evidence;  ///< The same, but tables may lack them.
  /// A bank that is to hold the traces too, but none of the runs, and whose summaries and grades of
  /// them are read. It is made if need be.
  std::filesystem::path trace_bank;
  /// If set, the loaded runs that have a trace and are not broken are added to it.
  std::vector<bank::TracedRun>* traced_runs = nullptr;
  /// Give a target's runs their traces, and list its tasks, as `explain` needs.
  bool keep_traces = false;
  /// Once the files are read, write `columns` to the file `fewrun.columns`, for later readings.
  bool remember_columns = false;
  bool is_for_suite = false;  ///< Runs on other benchmarks than `benchmark` then cause no warning.
};

struct LoadedReferences {
  References references;
  std::vector<std::string> warnings;
};

/// Loads one benchmark, and throws Error if the source holds several and `source.benchmark` picks
/// none. Systems with no scored run are left out, so a task list alone gives no systems.
LoadedReferences load_references(const Source& source);

struct LoadedBenchmarks {
  std::vector<References> benchmarks;  ///< Sorted by name.
  std::vector<std::string> warnings;
};

/// Like `load_references`, but loads every benchmark unless `source.benchmark` picks one.
LoadedBenchmarks load_benchmarks(const Source& source);

struct TargetRuns {
  SystemInfo system;
  std::vector<Run> runs;        ///< In the order read, broken ones included, copies left out.
  double summary_cost_usd = 0;  ///< What the stored summaries of the system's traces cost.
  /// Whether an agent's own log, as opposed to a grader's report, shows an infrastructure error.
  bool agent_broke = false;
  std::vector<std::string> warnings;
  std::vector<RunSummary> summaries;  ///< The stored ones.
  std::vector<TaskInfo> tasks;        ///< Those described, with `Source::keep_traces`.
};

/// Loads one system's runs. Where the source holds several systems, or one with several settings,
/// and `source.system` picks none, throws an Error that lists them. Runs of every benchmark are
/// kept unless `source.benchmark` picks one.
TargetRuns load_target(const Source& source);

/// Loads every system that has a graded run, in the order first read. Within a folder, numbers in
/// names go by value, so "step-9" comes before "step-10". A file that states no system is a system
/// of its own. The warnings about the files come with the first.
std::vector<TargetRuns> load_targets(const Source& source);

struct BankCounts {
  long systems = 0;
  long tasks = 0;
  long runs = 0;  ///< Includes broken and ungraded runs.
  long traces = 0;
  long broken = 0;    ///< Runs that have no score because of an infrastructure error.
  long ungraded = 0;  ///< Runs that have no score because no file gives their outcome.
};

struct ImportResult {
  BankCounts before;
  BankCounts after;
  bool changed = false;
  std::size_t files_read = 0;
  std::size_t files_ignored = 0;        ///< Files of no known format in a folder or an archive.
  std::vector<std::string> benchmarks;  ///< Those for which the result files hold runs.
  std::vector<std::string> warnings;
};

/// Reads the source, which may include other banks, into a bank. The bank is created if it does not
/// exist. The import is one transaction, and importing the same files again changes nothing.
ImportResult import_runs(const std::filesystem::path& bank_path, const Source& source);

namespace report {

Json inputs_json(const InputAccount& account);
Json import_json(const ImportResult& result);
std::string import_text(const ImportResult& result);

}  // namespace report

}  // namespace fewrun
