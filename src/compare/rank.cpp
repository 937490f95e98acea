#include "fewrun/rank.hpp"

#include <algorithm>
#include <limits>

#include "compare/field.hpp"
#include "compare/named_sessions.hpp"
#include "math/distributions.hpp"

namespace fewrun {

Ranking rank_sessions(std::span<const NamedSession> sessions, const RankOptions& options) {
  const std::vector<Estimate> estimates = estimates_of(sessions, options.level);
  const std::vector<Estimate> for_field =
      options.level == FieldDraws::level ? estimates : estimates_of(sessions, FieldDraws::level);
  std::vector<std::string> names;
  for (const NamedSession& one : sessions) names.push_back(one.system.name);
  FieldDraws field(names, options.seed);
  parallel_for(static_cast<int>(names.size()), [&](int at) { field.set(at, for_field[at]); });
  const std::vector<double> chances = field.chances_best();

  Ranking ranking{.calibration = sessions.front().session.shared_calibration(),
                  .level = options.level,
                  .warnings = warnings_by_system(sessions, estimates)};
  for (std::size_t at = 0; at < sessions.size(); ++at) {
    const Session& session = sessions[at].session;
    RankedSystem ranked{.name = names[at],
                        .estimate = estimates[at],
                        .chance_best = chances[at],
                        .tasks_run = session.tasks_run(),
                        .cost_per_task_usd = cost_per_task(session),
                        .session = std::make_shared<Session>(session)};
    for (const Run& run : session.runs()) {
      ranked.runs += run.score ? 1 : 0;
      if (run.cost_usd) ranked.spent_usd = ranked.spent_usd.value_or(0) + *run.cost_usd;
    }
    ranking.systems.push_back(std::move(ranked));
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
  Ranking ranking = rank_sessions(sessions_of(calibration, systems, warnings), options);
  ranking.warnings.insert_range(ranking.warnings.begin(), warnings);
  return ranking;
}

}  // namespace fewrun
