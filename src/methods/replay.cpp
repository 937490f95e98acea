#include "methods/replay.hpp"

#include <algorithm>
#include <utility>

namespace fewrun {
namespace {

void replay_until(Session& session, const RecordedSystem& system, int budget, int batch,
                  const Random& random, ReplayPoint& point) {
  while (session.tasks_run() < budget) {
    const std::vector<int> tasks = session.ask(batch);
    if (tasks.empty()) return;
    for (const int task : tasks) {
      Run run = system.run(task, random);
      point.tasks.push_back(task);
      const std::optional<double> cost =
          run.cost_usd ? run.cost_usd : session.calibration().tasks[task].cost_usd;
      if (cost) point.cost_usd = point.cost_usd.value_or(0) + *cost;
      session.tell(std::move(run));
    }
  }
}

}  // namespace

RecordedSystem::RecordedSystem(const References& references, int system,
                               std::span<const VectorSpace> spaces)
    : references_(&references), system_(system) {
  for (const TraceView& view : references.views) {
    if (std::ranges::contains(spaces, view.space)) views_.push_back(&view);
  }
}

Run RecordedSystem::run(int task, const Random& random) const {
  const std::span<const Outcome> trials = references_->outcomes.trials(system_, task);
  Run run{.task = references_->tasks[task].id};
  double summary_cost = 0;
  for (const TraceView* view : views_) {
    const auto found = view->systems[system_]->find(task);
    if (found == view->systems[system_]->end()) continue;
    run.vectors.push_back({view->space, found->second});
    summary_cost += view->cost_usd_per_trace;
  }
  // The stored vectors describe the first trial.
  const Outcome& trial =
      trials[run.vectors.empty() ? random.fork(task).below(std::ssize(trials)) : 0];
  run.score = trial.score;
  if (trial.cost_usd > 0) run.cost_usd = trial.cost_usd;
  if (summary_cost > 0) run.cost_usd = run.cost_usd.value_or(0) + summary_cost;
  return run;
}

std::vector<int> RecordedSystem::tasks_not_run() const {
  std::vector<bool> ran(references_->tasks.size());
  for (const Outcome& outcome : references_->outcomes.outcomes(system_)) ran[outcome.task] = true;
  std::vector<int> tasks;
  for (int task = 0; task < std::ssize(ran); ++task) {
    if (!ran[task]) tasks.push_back(task);
  }
  return tasks;
}

std::vector<ReplayPoint> replay(Session session, const RecordedSystem& system,
                                std::span<const int> budgets, bool batch, double level,
                                const Random& random, std::span<const double> other_levels) {
  const std::optional<Session> fresh = batch ? std::optional(session) : std::nullopt;
  std::vector<ReplayPoint> points;
  points.reserve(budgets.size());
  ReplayPoint point;
  for (const int budget : budgets) {
    if (fresh) {
      session = *fresh;
      point = {};
    }
    replay_until(session, system, budget, batch ? budget : 1, random, point);
    ReplayPoint& reached = points.emplace_back(point);
    reached.estimate = session.estimate(level);
    for (const double other : other_levels)
      reached.at_other_levels.push_back(session.estimate(other));
  }
  return points;
}

}  // namespace fewrun
