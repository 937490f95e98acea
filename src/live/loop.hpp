#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "fewrun/calibration.hpp"
#include "fewrun/live.hpp"
#include "live/command_template.hpp"
#include "live/executor.hpp"
#include "live/outcome.hpp"

// The loop behind `run` and a live `compare`: choose a task, start its commands, record what came
// of them, and stop.
//
// Quick runs are often the failures, or the passes. So results are told in the order in which their
// tasks were chosen, however they finish, and the loop stops only when nothing is under way.

namespace fewrun::live {

/// For a loop that stopped for this reason before any task had a score.
std::string_view why_nothing_ran(StopReason reason);

/// One task's runs, by system. Every system has a scored run, unless the task was given up.
struct TaskRuns {
  int task = 0;
  std::vector<std::vector<Run>> by_system;
  std::vector<bool> kept_breaking;  ///< By system: it used up its retries.
};

/// What the loop works for: it chooses the tasks, hears the results and knows when it has enough.
class Experiment {
 public:
  virtual ~Experiment() = default;

  virtual std::optional<int> ask() = 0;
  /// A task that was chosen before a restart. False if it may no longer be run.
  virtual bool reserve(int task) = 0;
  /// Once for each task; it is not to be chosen again.
  virtual void tell(const TaskRuns& runs) = 0;
  /// Whether the goal would be met once these finished tasks, which wait for slower ones, are told.
  [[nodiscard]] virtual bool has_enough(std::span<const TaskRuns> waiting) const = 0;
  virtual void show(const LoopStatus& status) const = 0;
};

struct SystemCommand {
  std::string system;  ///< Empty where there is only one.
  TaskCommand command;
};

/// Resumes whatever `options.folder` holds, which must have been begun for the same `design`.
/// `systems` are sorted by name. Throws after too many errors in a row, with the command's own
/// message, and where the disk or the executor fails; commands under way then run on, and are
/// collected by the next call.
LoopResult run_loop(Experiment& experiment, const Calibration& calibration,
                    std::span<const SystemCommand> systems, const std::string& design,
                    const LoopOptions& options);

}  // namespace fewrun::live
