#include <fmt/format.h>

#include <algorithm>

#include "core/names.hpp"
#include "report/compare.hpp"
#include "report/findings.hpp"
#include "report/html/breakdown.hpp"
#include "report/html/standings.hpp"
#include "report/live.hpp"

namespace fewrun::report {
namespace {

std::string lead_range(const Judgement& judgement) {
  return signed_range(judgement.low, judgement.high);
}

std::string compare_answer(const CompareResult& result, const Entrant& a, const Entrant& b) {
  const Calibration& calibration = result.a.calibration();
  const std::string where = benchmark_title(calibration.benchmark, calibration.benchmark_version);
  if (result.no_worse_than) {
    if (result.judgement.no_worse == GateResult::undecided)
      return fmt::format("The gate is {}.", answer_of(result).gate({a.name, b.name}));
    return fmt::format("{} is {} {:g} points behind {} on {}.", a.name,
                       result.judgement.no_worse == GateResult::passed ? "at most" : "more than",
                       100 * *result.no_worse_than, b.name, where);
  }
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
      {"Difference, points", signed_points(judgement.difference), lead_range(judgement)},
      {"Chance of being ahead", chance_text(judgement.probability_better), result.names[0]},
      {"Shared tasks", std::to_string(judgement.tasks_paired),
       fmt::format("{} won, {} lost", judgement.wins, judgement.losses)}};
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
                  judgement.high,        signed_points(judgement.difference)};
  page.section("The difference",
               fmt::format("How far {} is ahead of {} on the whole benchmark. While luck alone "
                           "could explain the gap, the interval includes 0.",
                           result.names[0], result.names[1]));
  page.charts(
      {{.title = "The difference, with its interval",
        .x = {fmt::format("points; {} is better →", result.names[0]), "points", -reach, reach},
        .y = {"", "none", -1, 1},
        .layers = {margin_layer(result, "columns"),
                   {"guide", "ink", "", {{0, -1}, {0, 1}}},
                   {"span", "accent", interval_title(result.level), {lead}}},
        .height = 160}});
}

void add_difference_path(Page& page, const CompareResult& result) {
  if (result.history.size() < 2) return;
  Layer band{"band", "accent", interval_title(result.level)};
  Layer line{"line", "accent", "Difference"};
  for (const auto& [task, judgement] : result.history) {
    const double tasks = judgement.tasks_paired;
    band.marks.push_back({tasks, judgement.difference, "", judgement.low, judgement.high});
    line.marks.push_back({tasks, judgement.difference,
                          fmt::format("{}\n{} ({})", task, signed_points(judgement.difference),
                                      lead_range(judgement))});
  }
  page.section("The difference, task by task",
               "These intervals allow for a look after every task. The last look of a comparison "
               "that ran to its limit needs less evidence, and may be narrower.");
  page.charts({{.title = "The difference after each task",
                .x = {.label = "Shared tasks"},
                .y = {.label = "Difference, points", .unit = "points"},
                .layers = {margin_layer(result, "rows"), band, line}}});
}

}  // namespace

std::string compare_page(const CompareResult& result) {
  const Calibration& calibration = result.a.calibration();
  const Judgement& judgement = result.judgement;
  const auto& [first, second] = result.names;
  const std::vector<Entrant> sides{{first, judgement.a, result.a.map_position()},
                                   {second, judgement.b, result.b.map_position()}};
  Page page("Comparison", compare_answer(result, sides[0], sides[1]),
            fmt::format("They would score about {} and {}, a difference of {} points; the {} is "
                        "{}. They share {} of {}.",
                        percent(judgement.a.score), percent(judgement.b.score),
                        signed_points(judgement.difference), interval_title(result.level),
                        lead_range(judgement), judgement.tasks_paired,
                        counted(std::ssize(calibration.tasks), "task")));
  page.tiles(compare_tiles(result));
  for (const std::vector<std::string>& row : comparison_remarks(result, result.names))
    page.note(fmt::format("{}: {}.", row[0], row[1]));
  if (result.loop) {
    page.note(fmt::format("Stopped: {}.", compare_stop_text(result)));
  }
  page.warnings(result.warnings);
  if (!result.findings.empty())
    page.section("What goes with it", "Where the two systems' runs differ by more than luck.");
  add_findings(page, first_findings(result.findings), result.names);
  add_difference(page, result);
  if (judgement.tasks_paired > 0) add_flips(page, result.flips, result.names);
  const std::array subjects{Subject{first, &result.a}, Subject{second, &result.b}};
  add_group_scores(page, subjects, result.level);
  add_tasks_run(page, subjects);
  add_leaderboard(page, calibration.leaderboard(), sides);
  page.folded(statistics_title, [&] {
    add_difference_path(page, result);
    add_system_map(page, system_map(calibration), sides);
  });
  return page.html(calibration_sources(calibration));
}

}  // namespace fewrun::report
