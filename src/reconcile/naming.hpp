#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <unordered_set>

#include "reconcile/parsed_records.hpp"

// Which system and benchmark new runs belong to, where their files do not say.

namespace fewrun {

struct Naming {
  std::string benchmark;  ///< As the user gave them; either may be empty.
  std::string system;
  /// One system's runs are wanted: unnamed runs are all its own, and stated names are kept.
  bool for_target = false;
};

/// A name such as "results", "trajs" or "output", which tells nothing of a system or a task.
bool is_generic_name(std::string_view name);

/// A file's or archive's name without suffixes such as ".traj.json" or ".tar".
std::string bare_name(const std::filesystem::path& path);

/// The nearest file or folder name that can stand for a system, from `origin`'s file upward.
std::string system_from_path(const Origin& origin, bool file_may_name);

/// Gives every batch a system; a target's may stay empty.
void name_systems(ParsedRecords& parsed, const RunTable& table, const Naming& naming);

/// Knows the tasks of each benchmark, and so where runs that state none belong.
class BenchmarkChooser {
 public:
  BenchmarkChooser(RunTable& table, const Naming& naming);

  /// Gives every batch and listed task a benchmark, and drops what `Naming::benchmark` leaves out.
  void name_all(ParsedRecords& parsed);

  /// Throws Error where several benchmarks fit equally well.
  std::string choose(const std::unordered_set<int>& tasks, const Origin& origin);

 private:
  void apply_given_name(ParsedRecords& parsed);
  void name_batches(ParsedRecords& parsed);
  void name_tasks(ParsedRecords& parsed);
  void add(const ParsedBatch& batch);

  RunTable& table_;
  Naming naming_;
  std::map<std::string, std::unordered_set<int>> tasks_;
  std::set<std::string> arrived_;
};

}  // namespace fewrun
