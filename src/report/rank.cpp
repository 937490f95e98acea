#include "fewrun/rank.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "core/names.hpp"
#include "fewrun/terminal.hpp"
#include "report/figures.hpp"

namespace fewrun::report {

namespace {

std::string standings_text(const Ranking& ranking) {
  TextRows rows{
      {"System", "Score", interval_title(ranking.level), "Chance best", "Alone", "Tasks"}};
  if (std::ranges::any_of(ranking.systems, &RankedSystem::on_frontier))
    rows.front().emplace_back("Cost per task");
  for (const RankedSystem& one : ranking.systems) {
    rows.push_back({one.name, percent(one.estimate.score), points_range(one.estimate),
                    chance_text(one.chance_best), percent(one.alone.score),
                    std::to_string(one.tasks_run)});
    if (one.cost_per_task_usd) rows.back().push_back(dollars(*one.cost_per_task_usd));
  }
  return columns(rows);
}

TextRows ranking_facts(const Ranking& ranking) {
  TextRows rows{
      {"Score", "the mean over reruns, given all systems' runs; a leader's luck is discounted"},
      {"Reruns", rerun_text(ranking.systems.front().session->rerun_noise(), ranking.level)}};
  if (!ranking.effects.empty())
    rows.insert(rows.begin(),
                {"Points", "a level against the mean of its factor's levels, over all cells"});
  return rows;
}

std::string effects_text(const Ranking& ranking) {
  if (ranking.effects.empty()) return "";
  TextRows rows{{"Factor", "Level", "Points", interval_title(ranking.level)}};
  for (const auto& [factor, level, size] : ranking.effects)
    rows.push_back({factor, level, signed_points(size.score), signed_range(size.low, size.high)});
  TextRows pairs{{"Together", "Points beyond their effects", interval_title(ranking.level)}};
  for (const Interaction& one : ranking.interactions)
    pairs.push_back({interaction_name(one), signed_points(one.size.score),
                     signed_range(one.size.low, one.size.high)});
  return columns(rows) + "\n" + (pairs.size() > 1 ? columns(pairs) + "\n" : "");
}

Json size_json(const Estimate& size, Json others) {
  others.update({{"size", size.score}, {"low", size.low}, {"high", size.high}});
  return others;
}

void add_sweep_json(const Ranking& ranking, Json& json) {
  json.update({{"effects", Json::array()}, {"interactions", Json::array()}});
  for (const auto& [factor, level, size] : ranking.effects)
    json["effects"].push_back(size_json(size, {{"factor", factor}, {"level", level}}));
  for (const auto& [factors, levels, size] : ranking.interactions)
    json["interactions"].push_back(size_json(size, {{"factors", factors}, {"levels", levels}}));
  for (std::size_t at = 0; at < ranking.systems.size(); ++at) {
    for (const auto& [factor, level] : std::views::zip(ranking.factors, ranking.systems[at].levels))
      json["systems"][at]["levels"][factor.name] = level;
  }
}

}  // namespace

std::string interaction_name(const Interaction& interaction) {
  const auto& [factors, levels, size] = interaction;
  return fmt::format("{}={} with {}={}", factors[0], levels[0], factors[1], levels[1]);
}

Json rank_json(const Ranking& ranking) {
  Json systems = Json::array();
  for (const RankedSystem& one : ranking.systems) {
    systems.push_back(
        interval_json(one.estimate, {{"system", one.name},
                                     {"alone", interval_json(one.alone)},
                                     {"chance_best", one.chance_best},
                                     {"tasks_run", one.tasks_run},
                                     {"runs", one.runs},
                                     {"cost_per_task_usd", or_null(one.cost_per_task_usd)},
                                     {"spent_usd", or_null(one.spent_usd)},
                                     {"on_frontier", one.on_frontier},
                                     {"warnings", one.estimate.warnings}}));
  }
  Json json{{"benchmark", ranking.calibration->benchmark},
            {"edition", edition_json(ranking.calibration->edition)},
            {"level", ranking.level},
            {"tasks_total", ranking.calibration->tasks.size()},
            {"rerun_noise", rerun_json(ranking.systems.front().session->rerun_noise())},
            {"systems", std::move(systems)},
            {"warnings", ranking.warnings}};
  if (!ranking.factors.empty()) add_sweep_json(ranking, json);
  return json;
}

std::string rank_text(const Ranking& ranking) {
  return standings_text(ranking) + "\n" + effects_text(ranking) + columns(ranking_facts(ranking));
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
  TextRows facts = ranking_facts(result.ranking);
  facts.append_range(TextRows{
      {"Leader",
       fmt::format("{}, with a chance of {} of being within {} points of the best",
                   result.lead.leader, chance_text(result.lead.chance), points(result.margin))},
      {"Based on", counted(result.lead.runs, "run") + (charged > 0 ? ", " + dollars(charged) : "")},
      {"Stopped", race_stop_text(result)},
      {"Results", (result.folder / "results.csv").string()}});
  return standings_text(result.ranking) + "\n" + effects_text(result.ranking) + columns(facts);
}

std::string race_line(const RaceLead& lead, const live::LoopStatus& status) {
  if (lead.runs == 0) return "no result yet" + activity_text(status);
  return fmt::format("{} leads ({})   {}{}", printable(lead.leader), chance_text(lead.chance),
                     counted(lead.runs, "run"), activity_text(status));
}

}  // namespace fewrun::report
