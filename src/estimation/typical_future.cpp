#include "estimation/typical_future.hpp"

#include <algorithm>

namespace fewrun {

TypicalFuture::TypicalFuture(const Session& session, double level)
    : session_(session), level_(level), costs_(expected_costs(session)) {
  for (const int task : session.pending()) session_.release(task);
  outlook_.half_width = session_.estimate(level).half_width();
  if (!costs_.empty()) outlook_.cost_usd = 0;
}

bool TypicalFuture::advance(int count) {
  const int start = outlook_.more_tasks;
  while (outlook_.more_tasks < start + count) {
    // Batches grow with the tasks run, since adapting to each outcome matters less by then.
    const int batch = std::min(1 + session_.tasks_run() / 8, start + count - outlook_.more_tasks);
    const std::vector<int> tasks = session_.ask(batch);
    if (tasks.empty()) break;
    simulate_runs(tasks);
  }
  if (outlook_.more_tasks == start) return false;
  outlook_.half_width = session_.estimate(level_).half_width();
  return true;
}

void TypicalFuture::advance(std::span<const int> tasks) {
  simulate_runs(tasks);
  outlook_.half_width = session_.estimate(level_).half_width();
}

void TypicalFuture::simulate_runs(std::span<const int> tasks) {
  const std::vector<double> expected = session_.expected_scores();
  for (const int task : tasks) {
    passes_owed_ += expected[task];
    const double score = passes_owed_ >= 0.5 ? 1 : 0;
    passes_owed_ -= score;
    session_.tell({.task = session_.calibration().tasks[task].id, .score = score});
    ++outlook_.more_tasks;
    if (outlook_.cost_usd) *outlook_.cost_usd += costs_[task];
  }
}

}  // namespace fewrun
