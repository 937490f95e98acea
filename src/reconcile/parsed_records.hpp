#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/run_table.hpp"
#include "files/reader.hpp"

namespace fewrun {

TraceId trace_id(const Trace& trace, std::string_view task);

using OriginPointer = std::shared_ptr<const Origin>;

/// One file's graded runs of one system on one benchmark, read but not yet added to the table.
struct ParsedBatch {
  OriginPointer origin;
  EntryKey key;
  std::string benchmark_version;
  std::vector<RunRow> rows;
  std::optional<std::string> stated_system;  ///< As in `Batch`.
  /// For a file that states no system and is presumed to be the target's, the name that its path
  /// would give it.
  std::string presumed_from;
  int number = 0;  ///< Its place in `RunTable::batches`, once it is there.
};

/// A run as described by a file that does not grade it, such as an agent's log or trace. It is
/// later joined to the graded run that it belongs to, or else becomes an ungraded row of the table.
struct UngradedRun {
  Run run;
  std::optional<TraceId> trace;
  std::size_t steps = 0;
  bool has_patch = false;
  /// The end of the file's path, which may name its system and task. It starts at the folder or
  /// archive that the user gave; a file given by itself keeps the two folders above it.
  std::filesystem::path path;
  OriginPointer origin;  ///< Null for a run that came from a bank.
  std::string file;      ///< As `Origin::name`.
};

struct ListedTask {
  OriginPointer origin;
  std::string benchmark;
  TaskInfo task;
};

/// Called with each trace as it is read. Traces are not kept in memory afterwards.
using TraceHandler = std::function<void(TraceId, const Trace&)>;

/// Collects what the readers find, with system and benchmark names as the files state them.
class ParsedRecords final : public Records {
 public:
  std::vector<ParsedBatch> batches;
  std::vector<UngradedRun> ungraded_runs;
  std::vector<SystemInfo> systems;
  std::set<std::string> listed_systems;  ///< The systems that a table of systems describes.
  std::vector<ListedTask> tasks;
  std::vector<std::string> warnings;
  /// The batches of other benchmarks than the one that the user picked.
  std::vector<ParsedBatch> left_out;

  /// The rows hold indices into `table`, which stores task names, trial labels and run details.
  ParsedRecords(RunTable& table, TraceHandler on_trace)
      : table_(table), on_trace_(std::move(on_trace)) {}

  void add_run(Run run) override { copy_run(run); }
  void copy_run(const Run& run) override;
  void add_ungraded_run(Run run, const Trace* trace) override;
  void add_system(SystemInfo system) override { systems.push_back(std::move(system)); }
  void list_system(SystemInfo system) override {
    listed_systems.insert(system.name);
    add_system(std::move(system));
  }
  void add_task(std::string_view benchmark, TaskInfo task) override;
  void warn(std::string message) override { warnings.push_back(std::move(message)); }

 private:
  ParsedBatch& batch_of(const Run& run);

  RunTable& table_;
  TraceHandler on_trace_;
  std::unordered_map<std::string, std::size_t> batch_by_key_;
  std::string key_;
  std::size_t latest_ = 0;
};

/// Hashes a batch's names and runs. The hash does not depend on the rows' order or the file's name.
std::uint64_t fingerprint(const ParsedBatch& batch, const RunTable& table);

}  // namespace fewrun
