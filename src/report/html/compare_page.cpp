#include <fmt/format.h>

#include <algorithm>

#include "core/names.hpp"
#include "fewrun/compare.hpp"
#include "report/html/standings.hpp"
#include "report/live.hpp"

namespace fewrun::report {
namespace {

std::string lead_in_points(double fraction) {
  if (fraction == 0) return "0";
  return (fraction > 0 ? "+" : "−") + points(std::abs(fraction));
}

std::string lead_range(const Judgement& judgement) {
  return fmt::format("{} to {}", lead_in_points(judgement.low), lead_in_points(judgement.high));
}

/// A live comparison names its systems "a" and "b", so such a name is not repeated beside the side.
Entrant side_entrant(const Session& session, const std::string& side, double level) {
  const std::string name = target_name(session);
  const bool named = !name.empty() && name != folded_name(side);
  return {named ? fmt::format("{} ({})", name, side) : side, side, session.estimate(level),
          session.map_position()};
}

std::string compare_answer(const CompareResult& result, const Entrant& a, const Entrant& b) {
  const Calibration& calibration = result.a.calibration();
  const std::string where = benchmark_title(calibration.benchmark, calibration.benchmark_version);
  switch (result.judgement.verdict) {
    case Verdict::better:
    case Verdict::worse:
      return fmt::format("{} is {} than {} on {}.", a.name, verdict_name(result.judgement.verdict),
                         b.name, where);
    case Verdict::equivalent:
      return fmt::format("{} is equivalent to {} on {}, within {:g} points.", a.name, b.name, where,
                         100 * result.margin);
    case Verdict::undecided:
      break;
  }
  return fmt::format("These runs do not decide between {} and {} on {}.", a.name, b.name, where);
}

std::vector<Tile> compare_tiles(const CompareResult& result) {
  const Judgement& judgement = result.judgement;
  std::vector<Tile> tiles{
      {"A less B, points", lead_in_points(judgement.difference), lead_range(judgement)},
      {"Chance A is ahead", percent(std::clamp(judgement.probability_better, 0.001, 0.999))},
      {"Shared tasks", std::to_string(judgement.tasks_paired),
       fmt::format("A won {}, B won {}", judgement.wins, judgement.losses)}};
  if (result.loop && result.loop->status.charged_usd > 0) {
    tiles.push_back({"Spent", dollars(result.loop->status.charged_usd)});
  }
  return tiles;
}

Layer margin_layer(const CompareResult& result, const std::string& shape) {
  return {shape,
          "muted",
          fmt::format("Equivalent, within {:g} points", 100 * result.margin),
          {{.low = -result.margin, .high = result.margin}}};
}

void add_difference(Page& page, const CompareResult& result) {
  const Judgement& judgement = result.judgement;
  const double reach = 1.15 * std::max({-judgement.low, judgement.high, 2 * result.margin});
  const Mark lead{judgement.difference,  0,
                  lead_range(judgement), judgement.low,
                  judgement.high,        lead_in_points(judgement.difference)};
  page.section("The difference",
               "On the whole benchmark. The interval reaches to 0 for as long as two runs of one "
               "system could differ this much.");
  page.charts(
      {{.title = "A less B, with its interval",
        .x = {"← B is better    ·    points    ·    A is better →", "points", -reach, reach},
        .y = {"", "none", -1, 1},
        .layers = {margin_layer(result, "columns"),
                   {"guide", "ink", "", {{0, -1}, {0, 1}}},
                   {"span", "accent", interval_title(result.level), {lead}}},
        .height = 160}});
}

void add_difference_path(Page& page, const CompareResult& result) {
  if (result.history.size() < 2) return;
  Layer band{"band", "accent", interval_title(result.level)};
  Layer line{"line", "accent", "A less B"};
  for (const auto& [task, judgement] : result.history) {
    const double tasks = judgement.tasks_paired;
    band.marks.push_back({tasks, judgement.difference, "", judgement.low, judgement.high});
    line.marks.push_back({tasks, judgement.difference,
                          fmt::format("{}\n{} ({})", task, lead_in_points(judgement.difference),
                                      lead_range(judgement))});
  }
  page.section("The difference, task by task",
               "These intervals allow for a look after every task. The last look of a comparison "
               "that ran to its limit needs less evidence, and may be narrower.");
  page.charts({{.title = "A less B after each task",
                .x = {.label = "Shared tasks"},
                .y = {.label = "A less B, points", .unit = "points"},
                .layers = {margin_layer(result, "rows"), band, line}}});
}

void add_split_tasks(Page& page, const CompareResult& result) {
  const Calibration& calibration = result.a.calibration();
  const auto table_of = [&](const std::string& title, std::vector<std::string> tasks, auto order) {
    const auto pass_rate = [&](const std::string& task) {
      return calibration.tasks[calibration.task_index(task)].pass_rate;
    };
    std::ranges::stable_sort(tasks, order, pass_rate);
    PageTable table{.columns = {{title, "name"}, {"References' mean", "share"}}, .shown = 6};
    for (const std::string& task : tasks) {
      table.rows.push_back({task, pass_rate(task).transform(percent).value_or("")});
    }
    return table;
  };
  page.section(
      "Where they differ",
      result.won.empty() && result.lost.empty()
          ? "They scored the same on every shared task."
          : "A's losses, the easiest task first, and its wins, the hardest first. Two runs "
            "of one system also differ on some tasks.");
  page.table(table_of("A did worse on", result.lost, std::greater()));
  page.table(table_of("A did better on", result.won, std::less()));
}

}  // namespace

std::string compare_page(const CompareResult& result) {
  const Calibration& calibration = result.a.calibration();
  const Judgement& judgement = result.judgement;
  const std::vector sides{side_entrant(result.a, "A", result.level),
                          side_entrant(result.b, "B", result.level)};
  Page page("Comparison", compare_answer(result, sides[0], sides[1]),
            fmt::format("A less B is about {} points; the {} is {}, from {} of {}.",
                        lead_in_points(judgement.difference), interval_title(result.level),
                        lead_range(judgement), judgement.tasks_paired,
                        counted(std::ssize(calibration.tasks), "task")));
  page.tiles(compare_tiles(result));
  if (result.loop) {
    page.note(fmt::format("Stopped: {}.", compare_stop_text(result)));
  }
  page.warnings(result.warnings);
  add_difference(page, result);
  add_difference_path(page, result);
  add_split_tasks(page, result);
  add_leaderboard(page, calibration.references, sides);
  add_system_map(page, system_map(calibration), sides);
  return page.html(calibration_sources(calibration));
}

}  // namespace fewrun::report
