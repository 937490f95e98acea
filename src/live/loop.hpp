#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "fewrun/calibration.hpp"
#include "fewrun/live.hpp"
#include "live/choice.hpp"
#include "live/design.hpp"
#include "live/workload.hpp"

// The loop behind `run`, `race` and a live `compare`: it chooses tasks, starts their commands,
// records the outcomes and decides when to stop.
//
// How long a run takes is often correlated with its score. To avoid that bias, results are passed
// on in the order in which their tasks were chosen, whatever order they finish in, and the loop
// stops only when nothing is running.

namespace fewrun::live {

/// Explains, for an error message, why the loop stopped before any task had a score.
std::string_view why_nothing_ran(StopReason reason);

/// Why a gate that its runs would pass must stay undecided; empty if it may pass. Nothing shows
/// that an agent is still the one that an earlier call ran, so unless the user says that it is, a
/// run of this call must have passed.
std::string why_pass_is_stale(const LoopStatus& status, const LoopOptions& options);

/// One task's runs, by system. Each that was chosen has a scored run, unless it gave the task up.
struct TaskRuns : Choice {
  std::vector<std::vector<Run>> by_system;
  std::vector<bool> retries_exhausted;  ///< For each system, whether errors used up its retries.
};

/// The statistical side of the loop, as an ask-and-tell interface: it chooses tasks, receives their
/// results and decides when the goal is met.
class Experiment {
 public:
  virtual ~Experiment() = default;

  /// Chooses the next task, or returns nothing if there is none until more results are told.
  virtual std::optional<Choice> ask() = 0;
  /// Marks a task that was chosen before a restart as pending. Returns false if it may no longer be
  /// run, for example because it is now excluded.
  virtual bool reserve(Choice choice) = 0;
  /// Receives a task's results. It is called once for each time that the task was chosen. A task
  /// that was given up must not be chosen again.
  virtual void tell(const TaskRuns& runs) = 0;
  /// Whether the goal would be met after telling `waiting`: the tasks that have finished but are
  /// held back behind slower ones chosen earlier.
  [[nodiscard]] virtual bool has_enough(std::span<const TaskRuns> waiting) const = 0;
  virtual void show(const LoopStatus& status) const = 0;
};

/// `Experiment::reserve` and `tell` for a session. `tell_task` returns whether a run has a score.
bool reserve_task(Session& session, int task);
bool tell_task(Session& session, int task, std::span<const Run> runs);

/// Runs the loop, resuming the run in `options.folder` if there is one; that run must have the same
/// `design.name`. Throws after too many errors in a
/// row, quoting the command's own message, and when the disk or the executor fails. Commands that
/// are running then continue, and the next call collects them.
LoopResult run_loop(Experiment& experiment, std::span<const Benchmark> benchmarks,
                    std::span<const SystemCommand> systems, const Design& design,
                    const LoopOptions& options);

}  // namespace fewrun::live
