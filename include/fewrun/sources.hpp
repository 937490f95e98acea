#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "fewrun/json.hpp"
#include "fewrun/parallel.hpp"
#include "fewrun/runs.hpp"

namespace fewrun {

/// Banks, result files, folders or archives, and how to read them.
struct Source {
  std::vector<std::filesystem::path> paths;
  /// Names the benchmark of runs that state none, and picks one where there are several.
  std::string benchmark;
  /// Names the system of runs that state none, and picks one where a target is wanted.
  std::string system;
  std::filesystem::path systems_file;  ///< Model, family, harness and date of each system.
  std::filesystem::path tasks_file;    ///< Task ids and texts.
  bool errors_as_failures = false;     ///< Score 0 for runs that the infrastructure broke.
  bool with_traces = true;             ///< Also turn traces into vectors, and load stored ones.
  Progress progress;
  /// The benchmark's ids, where known. A trace that no outcome goes with is then matched to one by
  /// its path, even if the id holds "/" or other marks that a file name cannot.
  std::vector<std::string> task_ids;
  /// In folders, older files are passed over.
  std::optional<std::filesystem::file_time_type> written_since;
  InMemoryInputs in_memory;  ///< A path named here is read from memory, and not from disk.
};

struct LoadedReferences {
  References references;
  std::vector<std::string> warnings;
};

/// One benchmark. Systems with no scored run are left out; a bare task list gives no systems.
LoadedReferences load_references(const Source& source);

struct LoadedBenchmarks {
  std::vector<References> benchmarks;  ///< Sorted by name.
  std::vector<std::string> warnings;
};

LoadedBenchmarks load_benchmarks(const Source& source);

struct TargetRuns {
  SystemInfo system;
  std::vector<Run> runs;  ///< In the order read, broken ones included, copies left out.
  double summary_cost_usd = 0;
  /// An agent's own log, and not only a grader, shows a fault of the infrastructure.
  bool agent_broke = false;
  std::vector<std::string> warnings;
};

/// One system's runs. Where the source holds several systems and `source.system` picks none, throws
/// an Error that lists them. Runs of every benchmark are kept unless `source.benchmark` picks one.
TargetRuns load_target(const Source& source);

struct BankCounts {
  long systems = 0;
  long tasks = 0;
  long runs = 0;  ///< With broken and ungraded ones.
  long traces = 0;
  long broken = 0;
  long ungraded = 0;
};

struct ImportResult {
  BankCounts before;
  BankCounts after;
  bool changed = false;
  std::size_t files_read = 0;
  std::size_t files_ignored = 0;        ///< In a folder or an archive, and of no known format.
  std::vector<std::string> benchmarks;  ///< Those that the files spoke of.
  std::vector<std::string> warnings;
};

/// Reads the source, other banks included, into a bank, which is made if there is none. All or
/// nothing; importing the same files again changes nothing.
ImportResult import_runs(const std::filesystem::path& bank_path, const Source& source);

namespace report {

Json import_json(const ImportResult& result);
std::string import_text(const ImportResult& result);

}  // namespace report

}  // namespace fewrun
