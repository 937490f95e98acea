#pragma once

#include <cmath>
#include <cstdint>
#include <deque>
#include <filesystem>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/trace.hpp"
#include "fewrun/runs.hpp"

namespace fewrun {

/// The benchmark of runs that state none.
inline constexpr std::string_view default_benchmark = "default";

inline constexpr double not_stated = std::numeric_limits<double>::quiet_NaN();

/// Gives each name a number; the empty name has 0.
class NamePool {
 public:
  NamePool();
  NamePool(NamePool&&) noexcept;
  NamePool& operator=(NamePool&&) noexcept;
  ~NamePool();

  int number(std::string_view name);
  [[nodiscard]] const std::string& operator[](int number) const { return names_[number]; }
  [[nodiscard]] std::uint64_t hash(int number) const { return hashes_[number]; }  ///< stable_hash
  [[nodiscard]] int size() const { return static_cast<int>(hashes_.size()); }

 private:
  struct Index;

  std::deque<std::string> names_;
  std::vector<std::uint64_t> hashes_;
  std::unique_ptr<Index> index_;
};

/// A run in 32 bytes, since there may be tens of millions. Its numbers point into a RunTable.
struct RunRow {
  int task = 0;
  int trial = 0;
  int batch = 0;
  int detail = 0;
  double score = not_stated;  ///< As its file gave it; `RunTable::score` says what counts.
  double cost_usd = not_stated;
};

/// What most runs do not have.
struct RunDetail {
  Fault fault = Fault::none;
  std::string fault_detail;
  std::optional<TraceId> trace;
  bool counted_as_failure = false;  ///< Although the infrastructure broke it.
  /// False for a run known only from an attempt. Any score is then the one written in its trace,
  /// and gives way to a graded run's.
  bool graded = true;
  /// Of an ungraded run, the end of its file's path: that may name a run which is graded later.
  std::string path;

  bool operator==(const RunDetail&) const = default;
};

/// One file's graded runs of one system on one benchmark.
struct Batch {
  std::string file;
  std::string benchmark_version;
  std::uint64_t fingerprint = 0;  ///< Of the runs, in any order.
  std::filesystem::path path;     ///< Empty for a batch that came from a bank.
};

struct EntryKey {
  std::string benchmark;
  std::string system;

  auto operator<=>(const EntryKey&) const = default;
};

/// One system's runs on one benchmark, in the order read.
struct Entry {
  std::vector<RunRow> rows;
  bool changed = false;  ///< Since it was loaded.
};

/// A bank's runs in memory. Result files are read into one too, so that they give the same answer
/// with a bank as without.
struct RunTable {
  NamePool tasks;
  NamePool trials;
  std::vector<Batch> batches{1};     ///< The first is that of ungraded runs.
  std::deque<RunDetail> details{1};  ///< The first is that of plain runs, and never changes.
  std::map<EntryKey, Entry> entries;
  std::map<std::string, SystemInfo> systems;
  /// By benchmark and id: the tasks that were listed or described, whether run or not.
  std::map<std::string, std::map<std::string, TaskInfo>> listed_tasks;

  [[nodiscard]] const RunDetail& detail(const RunRow& row) const { return details[row.detail]; }
  void set_detail(RunRow& row, RunDetail detail);

  /// Unset for a broken or ungraded run.
  [[nodiscard]] std::optional<double> score(const RunRow& row) const;
  [[nodiscard]] bool is_broken(const RunRow& row) const;
  [[nodiscard]] std::set<std::string> benchmarks() const;

  /// Fields that are stated replace those held.
  void describe(const SystemInfo& system);
  void describe(const std::string& benchmark, const TaskInfo& task);
};

/// Trial 2 comes before trial 10.
bool trial_before(std::string_view first, std::string_view second);

}  // namespace fewrun
