#include "fewrun/rank.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/names.hpp"
#include "fewrun/terminal.hpp"
#include "report/figures.hpp"

namespace fewrun::report {

Json rank_json(const Ranking& ranking) {
  Json systems = Json::array();
  for (const RankedSystem& one : ranking.systems) {
    systems.push_back(
        interval_json(one.estimate, {{"system", one.name},
                                     {"chance_best", one.chance_best},
                                     {"tasks_run", one.tasks_run},
                                     {"runs", one.runs},
                                     {"cost_per_task_usd", or_null(one.cost_per_task_usd)},
                                     {"spent_usd", or_null(one.spent_usd)},
                                     {"on_frontier", one.on_frontier},
                                     {"warnings", one.estimate.warnings}}));
  }
  return {{"benchmark", ranking.calibration->benchmark},
          {"edition", edition_json(ranking.calibration->edition)},
          {"level", ranking.level},
          {"tasks_total", ranking.calibration->tasks.size()},
          {"systems", std::move(systems)},
          {"warnings", ranking.warnings}};
}

std::string rank_text(const Ranking& ranking) {
  TextRows rows{{"System", "Score", interval_title(ranking.level), "Chance best", "Tasks"}};
  if (std::ranges::any_of(ranking.systems, &RankedSystem::on_frontier))
    rows.front().emplace_back("Cost per task");
  for (const RankedSystem& one : ranking.systems) {
    rows.push_back({one.name, percent(one.estimate.score), points_range(one.estimate),
                    chance_text(one.chance_best), std::to_string(one.tasks_run)});
    if (one.cost_per_task_usd) rows.back().push_back(dollars(*one.cost_per_task_usd));
  }
  return columns(rows);
}

Json race_json(const RaceResult& result) {
  Json json = rank_json(result.ranking);
  json.update(loop_json(result.reason, result.status));
  json.update({{"winner", result.lead.leader},
               {"chance_within_margin", result.lead.chance},
               {"margin", result.margin},
               {"runs", result.lead.runs},
               {"out", result.folder.string()}});
  return json;
}

std::string race_stop_text(const RaceResult& result) {
  return stop_text(result.reason, result.status,
                   "the leader is safely the best, or within the margin of it");
}

std::string race_text(const RaceResult& result) {
  const double charged = result.status.charged_usd;
  return rank_text(result.ranking) + "\n" +
         columns({{"Leader",
                   fmt::format("{}, with a chance of {} of being within {} points of the best",
                               result.lead.leader, chance_text(result.lead.chance),
                               points(result.margin))},
                  {"Based on",
                   counted(result.lead.runs, "run") + (charged > 0 ? ", " + dollars(charged) : "")},
                  {"Stopped", race_stop_text(result)},
                  {"Results", (result.folder / "results.csv").string()}});
}

std::string race_line(const RaceLead& lead, const live::LoopStatus& status) {
  if (lead.runs == 0) return "no result yet" + activity_text(status);
  return fmt::format("{} leads ({})   {}{}", printable(lead.leader), chance_text(lead.chance),
                     counted(lead.runs, "run"), activity_text(status));
}

}  // namespace fewrun::report
