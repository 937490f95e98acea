#pragma once

#include <chrono>
#include <list>
#include <map>
#include <span>
#include <string>

#include "live/ledger.hpp"
#include "live/loop.hpp"

namespace fewrun::live {

/// Starts attempts and collects their outcomes, keeping the ledger ahead of the world: a start is
/// on disk before its process exists, and an outcome is on disk before anyone acts on it.
class Launcher {
 public:
  /// Takes over the attempts that the ledger has as under way.
  Launcher(Ledger& ledger, const Calibration& calibration, std::span<const SystemCommand> systems,
           const LoopOptions& options);

  /// `earlier` is null for a task that has no slot yet.
  void start(int task, int lane, const Lane* earlier);
  /// Whether `start` would run only the grader.
  [[nodiscard]] bool would_regrade(int lane, const Lane* earlier) const;
  /// Records the attempts that have ended; true if there were any.
  bool collect();
  void cancel_all();

  [[nodiscard]] int running() const { return static_cast<int>(flights_.size()); }
  [[nodiscard]] int running(int lane) const;
  /// Whether the pause before this lane's retry is still on.
  [[nodiscard]] bool is_resting(int task, int lane) const;
  [[nodiscard]] std::chrono::milliseconds longest_poll_pause() const;

  [[nodiscard]] int errors_in_a_row() const { return errors_in_a_row_; }
  /// As above, but attempts that were under way together, and so met one outage, count once.
  [[nodiscard]] int rounds_of_errors() const { return rounds_of_errors_; }
  [[nodiscard]] const std::string& last_error() const { return last_error_; }

 private:
  using Clock = std::chrono::steady_clock;

  struct Flight {
    int task = 0;
    int lane = 0;
    Job job;
    std::optional<int> errors_at_start;  ///< Unset for one that an earlier process started.
  };

  [[nodiscard]] Job job_for(int task, int lane, const Attempt& attempt) const;
  void land(const Flight& flight, const Ending& ending);

  Ledger& ledger_;
  const Calibration& calibration_;
  std::span<const SystemCommand> systems_;
  const LoopOptions& options_;
  std::shared_ptr<Executor> executor_;
  std::list<Flight> flights_;
  std::map<std::pair<int, int>, Clock::time_point> rest_until_;
  bool cancelling_ = false;
  int errors_ = 0;
  int errors_at_last_round_ = 0;
  int errors_in_a_row_ = 0;
  int rounds_of_errors_ = 0;
  std::string last_error_;
};

}  // namespace fewrun::live
