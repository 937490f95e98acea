#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "reconcile/parsed_records.hpp"

namespace fewrun {

/// A set of task or system names that can be recognised in file paths, where "org/model" may be
/// spelled "org__model" or "org%2Fmodel". A spelling that fits two names matches neither.
class PathNames {
 public:
  void add(const std::string& name);

  struct Match {
    std::string name;
    std::size_t start = 0;  ///< The index of the path part at which the name begins.
  };
  /// Returns the longest known name that the path ends with. A name may span several parts.
  [[nodiscard]] std::optional<Match> find_ending(std::span<const std::string> parts) const;
  [[nodiscard]] bool contains(const std::string& name) const { return exact_.contains(name); }

 private:
  std::set<std::string> exact_;
  std::unordered_map<std::string, std::string> loose_;  ///< By path form; empty if ambiguous.
};

/// An ungraded run's path, split into the task's name and the folders above it.
struct ParsedPath {
  std::vector<std::string> parts;  ///< Folders and then the file, without suffixes.
  std::string task;
  /// How many parts come before the task's name, or the number of folders if the path lacks it.
  std::size_t folders = 0;
  bool holds_task = false;  ///< Whether the task's name appears in the path.
};

/// Works out the run's task. The task that the file states is used if it is in `tasks`. Otherwise
/// the path is searched for one of `tasks`, and the fallback is the stated task or the file's name.
ParsedPath parse_run_path(const UngradedRun& ungraded, const PathNames& tasks);

}  // namespace fewrun
