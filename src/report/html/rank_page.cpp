#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "core/names.hpp"
#include "fewrun/rank.hpp"
#include "report/html/breakdown.hpp"
#include "report/html/standings.hpp"

namespace fewrun::report {
namespace {

/// More labels than these would hide the marks.
constexpr int most_labels = 10;

Mark system_mark(const RankedSystem& one, double x) {
  std::string tip = fmt::format("{}\n{} ({})", one.name, percent(one.estimate.score),
                                percent_range(one.estimate));
  if (one.cost_per_task_usd) tip += fmt::format("\n{} a task", dollars(*one.cost_per_task_usd));
  return {x, one.estimate.score, tip, one.estimate.low, one.estimate.high, one.name};
}

void add_standings(Page& page, const Ranking& ranking) {
  const bool has_costs = std::ranges::any_of(ranking.systems, &RankedSystem::on_frontier);
  PageTable table{.columns = {{"System", "name"},
                              {"Tasks run", "number", false},
                              {interval_title(ranking.level), "number", false},
                              {"Chance best"},
                              {"Score", "share"}}};
  if (has_costs)
    table.columns.insert(table.columns.begin() + 1, {"Cost per task", "number", false});
  std::vector<Layer> spans;
  for (const RankedSystem& one : ranking.systems) {
    table.rows.push_back({one.name, std::to_string(one.tasks_run), percent_range(one.estimate),
                          chance_text(one.chance_best), percent(one.estimate.score)});
    if (has_costs)
      table.rows.back().insert(table.rows.back().begin() + 1,
                               one.cost_per_task_usd.transform(dollars).value_or(""));
    if (spans.size() < most_labels)
      spans.push_back(
          {"span", spans.empty() ? "accent" : "muted", "", {system_mark(one, one.estimate.score)}});
  }
  page.section("Scores",
               "Each is a mean over reruns on the whole benchmark, whichever tasks the system ran. "
               "A leader is partly lucky, so close scores are drawn together. Reruns " +
                   rerun_text(ranking.systems.front().session->rerun_noise(), ranking.level) + ".");
  page.charts(
      {interval_chart("Each system's score, with its interval", {"Score", "percent"}, spans)});
  page.table(table);
}

void add_effects(Page& page, const Ranking& ranking) {
  if (ranking.effects.empty()) return;
  double reach = 0;
  for (const Effect& one : ranking.effects) reach = std::max({reach, -one.size.low, one.size.high});
  page.section("What each factor does",
               "A level's score over all cells, against the mean of its factor's levels. An "
               "interval that crosses 0 leaves the sign open.");
  std::vector<Chart> charts;
  for (const Factor& factor : ranking.factors) {
    std::vector<Layer> spans;
    for (const Effect& one : ranking.effects) {
      if (one.factor == factor.name) spans.push_back(difference_span(one.level, one.size));
    }
    charts.push_back(interval_chart("The effects of " + factor.name,
                                    {factor.name + ", points", "points", -reach, reach}, spans));
  }
  page.charts(charts);
  if (ranking.interactions.empty()) return;
  page.section("Levels that go together",
               "How far a pair scores from what its two effects add up to.");
  std::vector<Layer> spans;
  PageTable table{
      .columns = {{"Pair", "name"}, {interval_title(ranking.level), "number", false}, {"Points"}}};
  for (const Interaction& one : ranking.interactions) {
    if (spans.size() < most_labels)
      spans.push_back(difference_span(one.levels[0] + " with " + one.levels[1], one.size));
    table.rows.push_back({interaction_name(one), signed_range(one.size.low, one.size.high),
                          signed_points(one.size.score)});
  }
  page.charts({interval_chart("The strong interactions", {"Points", "points"}, spans)});
  page.table(table);
}

void add_costs(Page& page, const Ranking& ranking) {
  std::vector<const RankedSystem*> priced;
  for (const RankedSystem& one : ranking.systems) {
    if (one.cost_per_task_usd) priced.push_back(&one);
  }
  if (priced.empty()) return;
  std::ranges::stable_partition(priced, &RankedSystem::on_frontier);
  std::vector<Layer> layers{{"guide", "accent", "The best score for the money"}, {"dots", "muted"}};
  for (int labels = 0; const RankedSystem* one : priced) {
    Mark mark = system_mark(*one, *one->cost_per_task_usd);
    if (one->on_frontier) layers[0].marks.push_back({mark.x, mark.y});
    if (labels++ < most_labels) {
      layers.push_back({"target", one->on_frontier ? "accent" : "muted", "", {mark}});
    } else {
      layers[1].marks.push_back({mark.x, mark.y, mark.tip});
    }
  }
  page.section("Cost against score",
               "A cost is the likely mean over all tasks, and not just over those that were run.");
  page.charts({{.title = "Cost against score",
                .x = {.label = "Cost per task", .unit = "dollars", .logarithmic = true},
                .y = {"Score", "percent"},
                .layers = layers,
                .height = 420}});
}

/// `race` is null for results from files.
std::string ranking_page(const Ranking& ranking, const RaceResult* race) {
  const Calibration& calibration = *ranking.calibration;
  const RankedSystem& best = ranking.systems.front();
  Page page(race != nullptr ? "Race" : "Ranking",
            fmt::format("{} {} {} on {}.", best.name,
                        best.chance_best >= ranking.level ? "is the best of"
                                                          : "has the highest estimate of",
                        counted(std::ssize(ranking.systems), "system"),
                        benchmark_title(calibration.benchmark, calibration.benchmark_version)),
            fmt::format("It would score about {}, and its chance of being best is {}.",
                        percent(best.estimate.score), chance_text(best.chance_best)));
  std::vector<Tile> tiles{
      {"Highest estimate", percent(best.estimate.score), percent_range(best.estimate)},
      {"Chance best", chance_text(best.chance_best)}};
  if (race != nullptr) {
    tiles.push_back({"Chance within the margin", chance_text(race->lead.chance),
                     points(race->margin) + " points"});
    tiles.push_back({"Runs", std::to_string(race->lead.runs),
                     race->status.charged_usd > 0 ? dollars(race->status.charged_usd) : ""});
  }
  page.tiles(tiles);
  if (race != nullptr) page.note(fmt::format("Stopped: {}.", race_stop_text(*race)));
  page.warnings(ranking.warnings);
  add_effects(page, ranking);
  add_standings(page, ranking);
  add_costs(page, ranking);
  std::vector<Subject> leaders;
  for (const RankedSystem& one : ranking.systems | std::views::take(most_subjects))
    leaders.push_back({one.name, one.session.get()});
  if (leaders.size() < ranking.systems.size())
    page.chapter(fmt::format("The best {}", leaders.size()));
  add_group_scores(page, leaders, ranking.level);
  add_tasks_run(page, leaders);
  return page.html(calibration_sources(calibration));
}

}  // namespace

std::string rank_page(const Ranking& ranking) { return ranking_page(ranking, nullptr); }

std::string race_page(const RaceResult& result) { return ranking_page(result.ranking, &result); }

}  // namespace fewrun::report
