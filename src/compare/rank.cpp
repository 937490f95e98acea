#include "fewrun/rank.hpp"

#include <algorithm>
#include <limits>

#include "compare/named_sessions.hpp"
#include "compare/study_estimates.hpp"
#include "compare/sweep.hpp"
#include "math/distributions.hpp"

namespace fewrun {

std::vector<RankedSystem> ranked_systems(std::span<const NamedSession> sessions,
                                         const StudyEstimates& estimates) {
  const std::vector<double> chances = estimates.joint().chances_best();
  std::vector<RankedSystem> systems;
  for (int at = 0; at < std::ssize(sessions); ++at) {
    const Session& session = sessions[at].session;
    RankedSystem ranked{.name = sessions[at].system.name,
                        .estimate = estimates.estimate(at, Score::over_reruns),
                        .chance_best = chances[at],
                        .tasks_run = session.tasks_run(),
                        .cost_per_task_usd = cost_per_task(session),
                        .session = std::make_shared<Session>(session),
                        .alone = estimates.alone(at)};
    for (const Run& run : session.runs()) {
      ranked.runs += run.score ? 1 : 0;
      if (run.cost_usd) ranked.spent_usd = ranked.spent_usd.value_or(0) + *run.cost_usd;
    }
    systems.push_back(std::move(ranked));
  }
  return systems;
}

Ranking rank_sessions(std::span<const NamedSession> sessions, const RankOptions& options,
                      const Sweep* sweep) {
  const StudyEstimates estimates(sessions, {.levels = sweep != nullptr ? sweep->levels : Levels()},
                                 options.level, options.seed, options.outcomes_only);
  Ranking ranking{.calibration = sessions.front().session.shared_calibration(),
                  .level = options.level,
                  .systems = ranked_systems(sessions, estimates),
                  .warnings = estimates.warnings()};
  if (sweep != nullptr) {
    for (int at = 0; RankedSystem& one : ranking.systems) one.levels = sweep->level_names(at++);
    describe_effects(*sweep, estimates.joint().mean_draws(), ranking);
  }
  constexpr double unknown_cost = std::numeric_limits<double>::infinity();
  std::ranges::stable_sort(ranking.systems, {}, [](const RankedSystem& one) {
    return std::pair(-one.estimate.score, one.cost_per_task_usd.value_or(+unknown_cost));
  });
  double cheapest = unknown_cost;
  for (RankedSystem& one : ranking.systems) {
    one.on_frontier = one.cost_per_task_usd.value_or(unknown_cost) < cheapest;
    if (one.on_frontier) cheapest = *one.cost_per_task_usd;
  }
  return ranking;
}

Ranking rank(const std::shared_ptr<const Calibration>& calibration,
             std::span<const TargetRuns> systems, const RankOptions& options) {
  check_level(options.level);
  std::vector<std::string> warnings;
  std::vector<NamedSession> sessions =
      sessions_of(calibration, systems, options_in_study(options), warnings);
  // A system's draws follow from its place, which must not follow from the order of the files.
  std::ranges::stable_sort(sessions, {}, [](const NamedSession& one) { return one.system.name; });
  std::optional<Sweep> sweep;
  if (!options.factors.empty()) sweep = complete_sweep(sessions, options, warnings);
  Ranking ranking = rank_sessions(sessions, options, sweep ? &*sweep : nullptr);
  ranking.warnings.insert_range(ranking.warnings.begin(), warnings);
  return ranking;
}

}  // namespace fewrun
