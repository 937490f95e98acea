#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/run_table.hpp"
#include "files/reader.hpp"

namespace fewrun {

using OriginPointer = std::shared_ptr<const Origin>;

/// A batch that has been read, and is not yet in the table.
struct ParsedBatch {
  OriginPointer origin;
  EntryKey key;
  std::string benchmark_version;
  std::vector<RunRow> rows;
};

/// What an ungraded file says of a run.
struct UngradedRun {
  Run run;
  std::optional<TraceId> trace;
  std::size_t steps = 0;
  bool has_patch = false;
  std::filesystem::path path;  ///< From the name of the path that the user gave.
  OriginPointer origin;        ///< Null for one that came from a bank.
};

struct ListedTask {
  OriginPointer origin;
  std::string benchmark;
  TaskInfo task;
};

/// Sees each trace once, as it streams past.
using TraceHandler = std::function<void(TraceId, const Trace&)>;

/// Holds what readers find, with names as they were stated.
class ParsedRecords final : public Records {
 public:
  std::vector<ParsedBatch> batches;
  std::vector<UngradedRun> attempts;
  std::vector<SystemInfo> systems;
  std::set<std::string> tabled_systems;  ///< Those that a table of systems describes.
  std::vector<ListedTask> tasks;
  std::vector<std::string> warnings;

  /// The rows' numbers point into `table`.
  ParsedRecords(RunTable& table, TraceHandler on_trace)
      : table_(table), on_trace_(std::move(on_trace)) {}

  void add_run(Run run) override;
  void add_attempt(Run run, const Trace* trace) override;
  void add_system(SystemInfo system) override { systems.push_back(std::move(system)); }
  void list_system(SystemInfo system) override {
    tabled_systems.insert(system.name);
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

/// The same for the same runs, in any order and from any file.
std::uint64_t fingerprint(const ParsedBatch& batch, const RunTable& table);

}  // namespace fewrun
