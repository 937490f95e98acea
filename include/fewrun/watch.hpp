#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "fewrun/compare.hpp"

// Whether today's agent is like yesterday's, going by its own history. See docs/guides/watch.md.

namespace fewrun {

enum class DayVerdict { first, steady, better, worse };

std::string_view day_verdict_name(DayVerdict verdict);

inline bool is_change(DayVerdict verdict) {
  return verdict == DayVerdict::better || verdict == DayVerdict::worse;
}

struct WatchedDay {
  std::string name;  ///< Its system in the history's bank.
  std::string date;
  DayVerdict verdict = DayVerdict::first;
  Estimate estimate;    ///< Of a full pass, on the tasks of that day.
  double baseline = 0;  ///< The level that the verdict is against.
  int tasks_run = 0;
  int runs = 0;  ///< Scored ones, with reruns.
  int tasks_total = 0;
  std::optional<double> spent_usd;
  std::optional<double> full_cost_usd;  ///< Of running every task once.
  bool is_accepted = false;             ///< Its level became the baseline.
};

/// A task that both passes and fails while the agent is steady.
struct FlakyTask {
  std::string task;
  int runs = 0;
  double mean = 0;
};

struct WatchOptions {
  std::filesystem::path history;  ///< A folder, which is made if there is none.
  /// Names the version. A call that repeats the latest day's version and date gives that day again.
  std::string system;
  /// Take a change for the baseline: one that earlier days found, and any that today finds.
  bool accept = false;
  std::optional<double>
      margin;  ///< The drop to rule out. By default it goes by the number of tasks.
  std::optional<int> max_trials;  ///< Of one task in a day; 3 by default.
  double level = 0.9;
  std::uint64_t seed = 0;
  bool outcomes_only = false;  ///< Neither keep nor quote traces.
  bool errors_as_failures = false;
  live::LoopOptions loop;  ///< Its folder is ignored, and its limits are for one day.
  /// Called after every change. May be empty.
  std::function<void(const Estimate& latest, int runs, const live::LoopStatus& status)> on_progress;
};

struct WatchResult {
  std::shared_ptr<const Calibration> calibration;
  std::vector<WatchedDay> days;  ///< The last is today.
  int slide_days = 0;            ///< If only the last so many days together show the change.
  double margin = 0;
  bool is_open = false;  ///< A steady day whose runs neither show a drop nor rule one out.
  /// The largest drop that today's runs do not rule out; unset if they rule out none.
  std::optional<double> could_miss;
  std::vector<FlakyTask> flaky;  ///< The least predictable first.
  /// Tasks that went against their usual chance, with today as A and that chance as B.
  std::vector<Flip> flips;
  std::vector<Finding> findings;  ///< Today's runs against the baseline's latest.
  std::optional<live::LoopResult> loop;
  std::vector<std::string> warnings;
};

/// Adds a day to the history, from results or by running a command. With neither, it describes the
/// latest day. A day that was cut short is resumed by the same call, and closed by any other.
WatchResult watch(const std::shared_ptr<const Calibration>& calibration,
                  const std::optional<Contender>& today, const WatchOptions& options);

namespace report {

Json watch_json(const WatchResult& result);
std::string watch_text(const WatchResult& result);
std::string watch_markdown(const WatchResult& result);
std::string watch_page(const WatchResult& result);

}  // namespace report

}  // namespace fewrun
