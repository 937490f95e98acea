#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "core/random.hpp"
#include "math/folds.hpp"
#include "methods/method.hpp"

// Every held-out error in fewrun is measured here. A model is fitted without some systems; each of
// those then plays the target, answering the tasks that it is asked with the runs that it recorded.
// Backtests and audits replay a whole Session. A method that sizes its own intervals, or weighs its
// traces, replays a bare Estimator, since its calibration does not exist yet.

namespace fewrun {

/// Calls `work` for each fold, in parallel, with a copy of the references that holds only the
/// fold's training systems.
void for_each_training_set(const References& references, std::span<const Fold> folds,
                           const std::function<void(int fold, const References& training)>& work);

/// Picks one of a task's `trials` recorded trials, by its index.
using TrialChoice = std::function<int(int task, int trials)>;

/// Draws a trial for each task from a stream of its own, so that every method meets the same ones.
TrialChoice random_trials(Random random);

struct RecordedRun {
  Observation observation;
  std::optional<double> cost_usd;  ///< Includes the cost of summarising its trace.
};

/// A held-out system standing in for a harness. The references must outlive it.
class RecordedSystem {
 public:
  /// Runs come with their trace vectors in these `spaces`. A run with a vector is always the task's
  /// first trial, which is the one that the vector describes.
  RecordedSystem(const References& references, int system, std::span<const VectorSpace> spaces,
                 TrialChoice choose_trial = {});

  [[nodiscard]] RecordedRun run(int task) const;
  [[nodiscard]] std::vector<int> tasks_not_run() const;

 private:
  const References* references_;
  int system_;
  std::vector<const TraceView*> views_;
  TrialChoice choose_trial_;
};

struct ReplaySchedule {
  std::span<const int> budgets;  ///< Ascending numbers of tasks at which to report.
  /// Start afresh for each budget, and choose all of its tasks before seeing any outcome.
  bool batch = false;
  /// The tasks to show, in order. If empty, the session or estimator chooses them.
  std::span<const int> order;
};

/// What a replay has shown so far.
struct Shown {
  std::vector<int> tasks;
  std::optional<double> cost_usd;
};

/// Drives a fresh session, calling `at_budget` as it reaches each budget. It is never asked for a
/// task that the system did not run.
void replay(Session session, const RecordedSystem& system, const ReplaySchedule& schedule,
            const std::function<void(const Session&, const Shown&)>& at_budget);

/// The same for a fresh estimator, which chooses among the ascending `candidates`.
void replay(const Estimator& fresh, std::span<const int> candidates, const RecordedSystem& system,
            const ReplaySchedule& schedule,
            const std::function<void(const Estimator&, const Shown&)>& at_budget);

}  // namespace fewrun
