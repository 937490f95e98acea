#include "live/estimate_experiment.hpp"

#include <algorithm>
#include <ranges>

#include "estimation/allocation.hpp"
#include "estimation/suite_parts.hpp"
#include "math/distributions.hpp"

namespace fewrun {
namespace {

std::vector<Estimate> estimates_of(std::span<const Session> sessions, double level) {
  std::vector<Estimate> estimates;
  for (const Session& session : sessions) estimates.push_back(session.estimate(level));
  return estimates;
}

}  // namespace

EstimateExperiment::EstimateExperiment(const Suite& suite, std::span<Session> sessions,
                                       const RunOptions& options)
    : suite_(suite),
      sessions_(sessions),
      options_(options),
      estimates_(estimates_of(sessions, options.level)) {}

std::optional<live::Choice> EstimateExperiment::ask() {
  std::vector<int> order{0};
  if (sessions_.size() > 1) {
    std::vector<Progression> progressions;
    for (const auto& [benchmark, session, estimate] :
         std::views::zip(suite_.benchmarks, sessions_, estimates_))
      progressions.push_back(
          progression_of(session, benchmark, estimate.half_width(), options_.level));
    order = by_priority(suite_, progressions);
  }
  for (const int benchmark : order) {
    const std::vector<int> chosen = sessions_[benchmark].ask();
    if (!chosen.empty()) return live::Choice{.task = chosen.front(), .benchmark = benchmark};
  }
  return std::nullopt;
}

bool EstimateExperiment::reserve(live::Choice choice) {
  return live::reserve_task(sessions_[choice.benchmark], choice.task);
}

void EstimateExperiment::tell(const live::TaskRuns& runs) {
  Session& session = sessions_[runs.benchmark];
  live::tell_task(session, runs.task, runs.by_system.front());
  estimates_[runs.benchmark] = session.estimate(options_.level);
  double total = 0;
  int trials = 0;
  for (const Run& run : runs.by_system.front()) {
    if (run.cost_usd) spent_usd_ = spent_usd_.value_or(0) + *run.cost_usd;
    total += run.score.value_or(0);
    trials += run.score ? 1 : 0;
  }
  if (trials == 0) return;
  history_.push_back({.task = session.calibration().tasks[runs.task].id,
                      .task_score = total / trials,
                      .tasks_run = std::ranges::fold_left(
                          sessions_ | std::views::transform(&Session::tasks_run), 0, std::plus()),
                      .estimate = mean_of_suite(suite_, sessions_, estimates_),
                      .spent_usd = spent_usd_,
                      .benchmark = suite_.benchmarks[runs.benchmark].name});
}

bool EstimateExperiment::has_enough(std::span<const live::TaskRuns> waiting) const {
  if (!options_.until && !options_.at_least) return false;
  if (waiting.empty()) return meets_goal(sessions_, estimates_);
  std::vector<Session> ahead(std::from_range, sessions_);
  for (const live::TaskRuns& runs : waiting)
    live::tell_task(ahead[runs.benchmark], runs.task, runs.by_system.front());
  return meets_goal(ahead, estimates_of(ahead, options_.level));
}

void EstimateExperiment::show(const live::LoopStatus& status) const {
  if (options_.on_progress)
    options_.on_progress(history_.empty() ? nullptr : &history_.back(), status);
}

bool EstimateExperiment::meets_goal(std::span<const Session> sessions,
                                    std::span<const Estimate> estimates) const {
  if (std::ranges::contains(sessions, 0, &Session::tasks_run)) return false;
  const Estimate mean = mean_of_suite(suite_, sessions, estimates);
  if (options_.until && is_narrow_enough(sessions, estimates, mean)) return true;
  const auto decides = [&](const Estimate& interval) {
    return options_.at_least &&
           check_floor(interval, *options_.at_least).result != GateResult::undecided;
  };
  // A guarantee's interval allows for the looks by itself.
  return decides(mean) &&
         (sessions.front().options().guarantee ||
          decides(mean_of_suite(suite_, sessions,
                                estimates_of(sessions, level_between_looks(options_.level)))));
}

/// Tasks without a score may keep the goal out of reach: the estimate in which they failed is as
/// narrow as asked, but lies too far from the one that leaves them out. More runs would not help.
bool EstimateExperiment::is_narrow_enough(std::span<const Session> sessions,
                                          std::span<const Estimate> estimates,
                                          const Estimate& mean) const {
  if (aimed_half_width(suite_, estimates, mean) <= *options_.until) return true;
  std::vector<Estimate> reachable(std::from_range, estimates);
  for (auto [session, estimate] : std::views::zip(sessions, reachable)) {
    const std::optional<Session> failed = session.with_unscored_failed();
    if (!failed) continue;
    const Estimate lower = failed->estimate(options_.level);
    if (estimate.score - lower.score > *options_.until) estimate = lower;
  }
  return aimed_half_width(suite_, reachable, mean_of_suite(suite_, sessions, reachable)) <=
         *options_.until;
}

}  // namespace fewrun
