#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "live/journal.hpp"
#include "live/outcome.hpp"

namespace fewrun::live {

struct Attempt {
  int number = 0;  ///< From 1, over the whole folder.
  std::string executor;
  std::string grader;  ///< The hash of the grader that it was last started with.
  int regradings = 0;  ///< How often it has started again, at its grader.
  std::optional<double> earlier_cost_usd;  ///< Up to its latest regrading.
  std::optional<AttemptOutcome> outcome;   ///< Unset while it is under way.
};

/// One system's attempts at one task.
struct Lane {
  std::vector<Attempt> attempts;
  int errors = 0;  ///< Broken attempts since the last halt.

  [[nodiscard]] bool is_running() const { return !attempts.empty() && !attempts.back().outcome; }
  [[nodiscard]] bool is_scored() const;
  [[nodiscard]] int broken_attempts() const;
  /// Of the attempts that have ended, in order.
  [[nodiscard]] std::vector<Run> runs() const;
};

/// A chosen task, with a lane for each system.
struct Slot {
  int task = 0;
  std::vector<Lane> lanes;
};

/// What a folder's results are results of. A folder is resumed only for the same.
struct RunIdentity {
  /// A hash of each system's command, by the system's name. The command itself may hold a key.
  std::map<std::string, std::string> commands;
  std::string design;  ///< Settings that must never change once a task is chosen.
  bool commands_may_change = false;
};

/// The state of a run folder. Every change goes to the journal first, and the same code applies it
/// then and when the folder is opened again, so a resumed run knows just what the first one did.
class Ledger {
 public:
  Ledger(const std::filesystem::path& folder, const Calibration& calibration,
         const RunIdentity& identity);

  /// In the order chosen.
  [[nodiscard]] const std::vector<Slot>& slots() const { return slots_; }
  /// Random, to keep the names of different folders' attempts apart.
  [[nodiscard]] const std::string& id() const { return id_; }
  [[nodiscard]] int attempts() const { return attempts_; }

  /// To be called before the attempt is started. A task's first attempt opens its slot.
  const Attempt& record_start(int task, int lane, std::string_view executor,
                              std::string_view grader, bool regrading);
  const Lane& record_end(int task, int lane, const AttemptOutcome& outcome);
  /// The run stopped on errors that were probably not the tasks' own: each gets its retries back.
  void record_halt();
  /// Takes back every score that a grader gave, so that only the grader runs again.
  void record_ungrading();
  /// Gives a lane its retries back, for as long as this ledger is open.
  void forget_errors(int task, int lane) { slots_[slot_of_task_.at(task)].lanes[lane].errors = 0; }

 private:
  void commit(const Json& entry);
  void apply(const Json& entry);
  Lane& lane_of(const Json& entry);
  void check_header(const Json& header, const RunIdentity& identity) const;
  void check_commands(const RunIdentity& identity);

  const Calibration& calibration_;
  Journal journal_;
  std::string id_;
  std::vector<std::string> systems_;
  std::map<std::string, std::string> commands_;
  std::vector<Slot> slots_;
  std::map<int, std::size_t> slot_of_task_;
  int attempts_ = 0;
};

}  // namespace fewrun::live
