#pragma once

#include <compare>
#include <filesystem>
#include <map>
#include <optional>
#include <ranges>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "live/choice.hpp"
#include "live/design.hpp"
#include "live/journal.hpp"
#include "live/outcome.hpp"
#include "live/workload.hpp"

namespace fewrun::live {

struct Attempt {
  int number = 0;  ///< Counts from 1, across all the folder's tasks and systems.
  int batch = 0;   ///< The number of the first attempt of its job, and so usually its own.
  std::string executor;
  std::string grader;  ///< The hash of the grade command that it was last started with.
  int regradings = 0;  ///< How many times its grader alone has been run again.
  std::optional<double> earlier_cost_usd;  ///< Its cost before the latest regrading.
  std::optional<AttemptOutcome> outcome;   ///< Unset while it is under way.
};

/// One system's attempts at one task.
struct AttemptHistory {
  std::vector<Attempt> attempts;
  int errors = 0;  ///< Infrastructure errors that count against the retries. A halt resets it.

  [[nodiscard]] bool is_running() const { return !attempts.empty() && !attempts.back().outcome; }
  [[nodiscard]] bool is_scored() const;
  [[nodiscard]] int broken_attempts() const;
  /// Returns the runs of the attempts that have ended, in order.
  [[nodiscard]] std::vector<Run> runs() const;
};

/// One choice of a task. A task that is chosen again has the next trial number.
struct TaskTrial : Choice {
  int trial = 1;

  auto operator<=>(const TaskTrial&) const = default;
};

/// A task that has been chosen to run, with each system's attempts at it.
struct ChosenTask : TaskTrial {
  std::vector<AttemptHistory> by_system;

  /// The systems that are to run it, and their attempts.
  [[nodiscard]] auto runners() const {
    return std::views::iota(system.value_or(0),
                            system ? *system + 1 : static_cast<int>(by_system.size()));
  }
  [[nodiscard]] std::span<const AttemptHistory> histories() const {
    return std::span(by_system).subspan(runners().front(), runners().size());
  }
};

/// Identifies the experiment that a run folder belongs to. Resuming the folder requires a match.
struct RunIdentity {
  std::vector<std::string> systems;
  /// A hash of each command, by its `command_key`. The text itself may hold an API key.
  std::map<std::string, std::string> commands;
  /// Each command's `named_files`.
  std::map<std::string, std::map<std::string, std::string>> files;
  Design design;
  bool commands_may_change = false;
  bool is_race = false;  ///< Each choice is then of one system, and systems may come and go.
};

/// The state of a run folder. Every change is appended to the journal and then applied in memory.
/// Reopening the folder replays the journal through the same code, so a resumed run has the same
/// state as the one that stopped.
class Ledger {
 public:
  Ledger(const std::filesystem::path& folder, std::span<const Benchmark> benchmarks,
         const RunIdentity& identity);

  /// In the order chosen.
  [[nodiscard]] const std::vector<ChosenTask>& chosen_tasks() const { return chosen_tasks_; }
  [[nodiscard]] int times_chosen(Choice choice) const;
  /// The tasks of the attempts with this `Attempt::batch`, in order.
  [[nodiscard]] const std::vector<int>& tasks_in_batch(int batch) const {
    return batches_.at(batch);
  }
  /// A random id that keeps the attempt names of different folders distinct.
  [[nodiscard]] const std::string& id() const { return id_; }
  [[nodiscard]] int attempts() const { return attempts_; }
  /// The files of a command that changed after some of its runs.
  [[nodiscard]] const std::set<std::string>& changed_files() const { return changed_files_; }

  /// Call this before starting the attempt. A trial's first attempt adds it to `chosen_tasks`.
  /// `batch` is 0 unless it joins one.
  const Attempt& record_start(TaskTrial chosen, int system_index, std::string_view executor,
                              std::string_view grader, bool regrading, int batch = 0);
  const AttemptHistory& record_end(TaskTrial chosen, int system_index,
                                   const AttemptOutcome& outcome);
  /// Records that the run halted on repeated errors. The tasks were probably not the cause, so
  /// every task gets its retries back.
  void record_halt();
  /// Revokes every score that a grader gave, so that the grader alone runs again on those attempts.
  void record_ungrading();
  /// Resets one system's retries on one task. The reset is not journalled, and ends with this run.
  void forget_errors(TaskTrial chosen, int system_index) {
    chosen_tasks_[positions_.at(chosen)].by_system[system_index].errors = 0;
  }

 private:
  [[nodiscard]] Json entry_about(TaskTrial chosen, int system_index) const;
  void commit(const Json& entry);
  void apply(const Json& entry);
  [[nodiscard]] TaskTrial trial_of(const Json& entry) const;
  AttemptHistory& history_of(const Json& entry);
  void check_header(const Json& header, const RunIdentity& identity) const;
  [[nodiscard]] bool has_results(const std::string& key) const;
  void check_commands(const RunIdentity& identity);
  /// Returns the hashes to record.
  Json check_files(const RunIdentity& identity);

  std::span<const Benchmark> benchmarks_;
  Journal journal_;
  std::string id_;
  std::vector<std::string> systems_;
  bool is_race_;
  std::map<std::string, std::string> commands_;
  Json files_ = Json::object();  ///< By system, and a hash of the file's name.
  std::set<std::string> changed_files_;
  bool stops_on_results_ = false;
  std::vector<ChosenTask> chosen_tasks_;
  std::map<TaskTrial, std::size_t> positions_;
  std::map<int, std::vector<int>> batches_;
  int attempts_ = 0;
};

}  // namespace fewrun::live
