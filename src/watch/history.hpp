#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "fewrun/watch.hpp"
#include "live/journal.hpp"

// The folder that `watch` keeps. Its bank has each day's runs as a system, its journal has the
// days' order and verdicts, and days/N is the folder of a live run. A day's beginning is on disk
// before its runs, and those before its end, so a kill at any point leaves a day that can go on.

namespace fewrun {

/// What tells a repeated call from a new day.
struct DayIdentity {
  std::string system;
  std::string source;  ///< A hash of the command, or of the results.
  std::chrono::sys_seconds time;

  [[nodiscard]] std::string date() const;
};

struct StoredDay {
  DayIdentity identity;
  WatchedDay summary;
  std::vector<Run> runs;
};

class History {
 public:
  /// Locks the folder. `benchmark` names the tasks of a new history.
  History(std::filesystem::path folder, const std::string& benchmark);

  /// Those that have ended, in order.
  [[nodiscard]] const std::vector<StoredDay>& days() const { return days_; }
  /// A day that has begun and not ended. It has only its identity, name and date.
  [[nodiscard]] const std::optional<StoredDay>& open_day() const { return open_day_; }
  [[nodiscard]] std::filesystem::path open_folder() const;

  /// Any open day is forgotten, but its folder stays.
  void begin(const DayIdentity& identity);
  void end(const WatchedDay& summary, std::span<const Run> runs);
  /// Marks the latest day that has ended.
  void accept();

 private:
  void commit(const Json& entry);
  void apply(const Json& entry);
  void load_runs();

  std::filesystem::path folder_;
  live::Journal journal_;
  std::string benchmark_;
  std::vector<StoredDay> days_;
  std::optional<StoredDay> open_day_;
  int begun_ = 0;
};

}  // namespace fewrun
