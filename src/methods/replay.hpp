#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/random.hpp"
#include "fewrun/session.hpp"

namespace fewrun {

/// A held-out system standing in for a harness: it answers each task with a recorded run.
class RecordedSystem {
 public:
  /// `spaces` are the trace vectors to hand over with each run.
  RecordedSystem(const References& references, int system, std::span<const VectorSpace> spaces);

  /// One of its trials of the task, drawn by `random`, with the cost of summarising it added.
  [[nodiscard]] Run run(int task, const Random& random) const;

  [[nodiscard]] std::vector<int> tasks_not_run() const;

 private:
  const References* references_;
  int system_;
  std::vector<const TraceView*> views_;
};

struct ReplayPoint {
  Estimate estimate;
  std::vector<Estimate> at_other_levels;
  std::vector<int> tasks;  ///< In the order chosen.
  std::optional<double> cost_usd;
};

/// Drives a fresh session to each of the ascending budgets. With `batch`, each budget's tasks are
/// all chosen before any outcome is seen.
std::vector<ReplayPoint> replay(Session session, const RecordedSystem& system,
                                std::span<const int> budgets, bool batch, double level,
                                const Random& random, std::span<const double> other_levels = {});

}  // namespace fewrun
