#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "reconcile/parsed_records.hpp"

namespace fewrun {

/// Finds names as they stand in paths, where "org/model" may have become "org__model" or
/// "org%2Fmodel". A path that fits two names finds neither.
class PathNames {
 public:
  void add(const std::string& name);

  struct Match {
    std::string name;
    std::size_t start = 0;  ///< Its first part.
  };
  /// The longest name that the last of these parts spell.
  [[nodiscard]] std::optional<Match> find_ending(std::span<const std::string> parts) const;
  [[nodiscard]] bool contains(const std::string& name) const { return exact_.contains(name); }

 private:
  std::set<std::string> exact_;
  std::unordered_map<std::string, std::string> loose_;
};

/// What an attempt's path says of it.
struct PathReading {
  std::vector<std::string> parts;  ///< Folders and then the file, without suffixes.
  std::string task;
  /// The parts before the task's name; all the folders where the path does not hold that.
  std::size_t folders = 0;
  bool holds_task = false;
};

/// A stated task that is known stands. Otherwise the path is searched for a known one, and failing
/// that the stated task or the file's name is taken.
PathReading read_path(const UngradedRun& attempt, const PathNames& tasks);

}  // namespace fewrun
