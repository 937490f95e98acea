#pragma once

#include <algorithm>
#include <chrono>
#include <list>
#include <map>
#include <span>
#include <string>

#include "live/executor.hpp"
#include "live/ledger.hpp"
#include "live/loop.hpp"

namespace fewrun::live {

/// Starts attempts and collects their outcomes, with the ledger as a write-ahead log: a start is on
/// disk before its process exists, and an outcome is on disk before anything acts on it. A
/// `system_index` is a position in `systems`.
class Launcher {
 public:
  /// Takes over the attempts that the ledger lists as still running.
  Launcher(Ledger& ledger, std::span<const Benchmark> benchmarks,
           std::span<const SystemCommand> systems, const LoopOptions& options);

  /// `earlier` holds the system's previous attempts at the task; null for a newly chosen task.
  /// An attempt that may have company waits for `start_batches`.
  void start(TaskTrial chosen, int system_index, const AttemptHistory* earlier);
  void start_batches();
  /// Whether some batch has yet to start, and whether `start` would add this attempt to one.
  [[nodiscard]] bool has_open_batch() const {
    return std::ranges::contains(jobs_, false, &ActiveJob::has_started);
  }
  [[nodiscard]] bool would_join(Choice choice, int system_index,
                                const AttemptHistory* earlier) const;
  /// Whether `start` would run only the grader.
  [[nodiscard]] bool would_regrade(Choice choice, int system_index,
                                   const AttemptHistory* earlier) const;
  /// Records the attempts that have ended, and returns whether there were any.
  bool collect();
  void cancel_all();

  [[nodiscard]] int jobs() const { return static_cast<int>(jobs_.size()); }
  /// These count attempts.
  [[nodiscard]] int running() const;
  [[nodiscard]] int running(int system_index, int benchmark) const;
  /// Whether the system must still wait before it retries this task.
  [[nodiscard]] bool is_backing_off(TaskTrial chosen, int system_index) const;
  [[nodiscard]] std::chrono::milliseconds longest_poll_pause() const;

  [[nodiscard]] int errors_in_a_row() const { return errors_in_a_row_; }
  /// Like `errors_in_a_row`, but attempts that were running at the same time count once, since one
  /// outage may have broken them all.
  [[nodiscard]] int rounds_of_errors() const { return rounds_of_errors_; }
  [[nodiscard]] const std::string& last_error() const { return last_error_; }
  /// Why a finished command's output was not understood; empty if all was. Retrying would only pay
  /// for the same again.
  [[nodiscard]] const std::string& not_understood() const { return not_understood_; }

 private:
  using Clock = std::chrono::steady_clock;

  struct ActiveJob {
    std::vector<TaskTrial> tasks;  ///< On one benchmark.
    int system_index = 0;
    Attempt first;
    /// `errors_` when the job started. Unset if an earlier process started it.
    std::optional<int> errors_at_start;
    bool has_started = false;
    Job job;

    [[nodiscard]] bool takes(Choice choice, int system) const {
      return !has_started && system == system_index && choice.benchmark == tasks.front().benchmark;
    }
  };

  [[nodiscard]] int batch_size(Choice choice, int system_index,
                               const AttemptHistory* earlier) const;
  [[nodiscard]] Job job_for(const ActiveJob& active) const;
  void launch(std::list<ActiveJob>::iterator active);
  void record_outcome(const ActiveJob& active, TaskTrial chosen, const Ending& ending);

  Ledger& ledger_;
  std::span<const Benchmark> benchmarks_;
  std::span<const SystemCommand> systems_;
  const LoopOptions& options_;
  std::shared_ptr<Executor> executor_;
  std::list<ActiveJob> jobs_;
  std::map<std::pair<TaskTrial, int>, Clock::time_point> retry_at_;  ///< With the system.
  bool cancelling_ = false;
  int errors_ = 0;
  int errors_at_last_round_ = 0;
  int errors_in_a_row_ = 0;
  int rounds_of_errors_ = 0;
  std::string last_error_;
  std::string not_understood_;
};

}  // namespace fewrun::live
