#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "core/names.hpp"
#include "report/html/breakdown.hpp"
#include "report/html/standings.hpp"
#include "report/trend.hpp"

namespace fewrun::report {
namespace {

std::vector<Change> largest_first(std::vector<Change> changes) {
  std::ranges::stable_sort(changes, std::greater(),
                           [](const Change& change) { return std::abs(change.size.score); });
  return changes;
}

void add_curve(Page& page, const Trend& trend) {
  std::vector<Layer> layers{{"band", "accent", interval_title(trend.level)},
                            {"dots", "muted", "From its own runs alone"},
                            {"curve", "accent", "Estimate"}};
  for (double place = 1; const Version& version : trend.versions) {
    const Estimate& estimate = version.estimate;
    layers[0].marks.push_back({place, estimate.score, "", estimate.low, estimate.high});
    layers[1].marks.push_back({place, version.alone.score});
    layers[2].marks.push_back({place++, estimate.score,
                               fmt::format("{}\n{} ({})", version.system.name,
                                           percent(estimate.score), percent_range(estimate))});
  }
  constexpr int most_labelled = 4;
  for (const Change& change : largest_first(trend.changes) | std::views::take(most_labelled)) {
    Mark mark = layers[2].marks[change.version];
    mark.label = fmt::format("{} · {}", trend.versions[change.version].system.name,
                             signed_points(change.size.score));
    layers.push_back({"target", change.size.score > 0 ? "good" : "bad", "", {mark}});
  }
  page.section(
      "The score, version by version",
      "Each version borrows from its neighbours, and the more so the steadier the series is.");
  page.charts({{.title = "The score and its interval by version",
                .x = {.label = "Version, " + order_text(trend), .from = 1},
                .y = {"Score", "percent"},
                .layers = layers,
                .height = 360}});
}

void add_trend_tables(Page& page, const Trend& trend) {
  PageTable versions{.columns = {{"Place", "place"},
                                 {"Version", "name"},
                                 {"Tasks run", "number", false},
                                 {interval_title(trend.level), "number", false},
                                 {"Score", "share"}}};
  for (const auto& [system, tasks_run, estimate, alone, underlying, session] : trend.versions) {
    versions.rows.push_back({std::to_string(versions.rows.size() + 1), system.name,
                             std::to_string(tasks_run), percent_range(estimate),
                             percent(estimate.score)});
  }
  PageTable changes{.columns = {{"Where", "name"},
                                {"Points"},
                                {interval_title(trend.level), "number", false},
                                {"Chance"}}};
  for (const Change& change : trend.changes) {
    versions.marked.push_back(change.version);
    changes.rows.push_back({change_place(trend, change), signed_points(change.size.score),
                            signed_range(change.size.low, change.size.high),
                            chance_text(change.chance)});
  }
  page.table(versions);
  page.section("Changes",
               fmt::format("{} of over {:g} points.",
                           changes.rows.empty() ? "There is no clear step" : "The clear steps",
                           100 * trend.margin));
  page.table(changes);
  for (const Change& change : trend.changes) {
    if (change.findings.empty()) continue;
    page.section("With the change " + change_place(trend, change),
                 "Where the runs after it differ from those before.");
    add_findings(page, first_findings(change.findings), sides_of(trend, change));
  }
  if (trend.next_tasks.empty()) return;
  PageTable next{.columns = {{"Task", "name"}}, .shown = 5};
  for (const std::string& task : trend.next_tasks) next.rows.push_back({task});
  page.section("Tasks for the next version",
               "They tell most about a system near the latest score.");
  page.table(next);
}

}  // namespace

std::string trend_page(const Trend& trend) {
  const Calibration& calibration = *trend.calibration;
  const Version& latest = trend.versions.back();
  Page page(
      "Trend", trend_answer(trend),
      fmt::format("Of {} on {}, the latest is {}. It would score about {}. The one to keep is {}.",
                  counted(std::ssize(trend.versions), "version"),
                  benchmark_title(calibration.benchmark, calibration.benchmark_version),
                  latest.system.name, percent(latest.estimate.score),
                  trend.versions[trend.keep].system.name));
  page.tiles({{"Latest score", percent(latest.estimate.score), percent_range(latest.estimate)},
              {"First to last, points", signed_points(trend.overall.score),
               signed_range(trend.overall.low, trend.overall.high)},
              {"Changes", std::to_string(trend.changes.size())}});
  add_curve(page, trend);
  page.warnings(trend.warnings);
  add_trend_tables(page, trend);
  std::vector<Subject> newest;
  for (const Version& version :
       trend.versions | std::views::reverse | std::views::take(most_subjects))
    newest.push_back({version.system.name, version.session.get()});
  if (newest.size() < trend.versions.size())
    page.chapter(fmt::format("The latest {}", newest.size()));
  add_group_scores(page, newest, trend.level);
  add_tasks_run(page, newest);
  return page.html(calibration_sources(calibration));
}

}  // namespace fewrun::report
