#include <fmt/format.h>

#include <ranges>

#include "core/names.hpp"
#include "report/html/standings.hpp"
#include "report/watch.hpp"

namespace fewrun::report {
namespace {

/// The days on which a change was first seen, or was accepted.
std::vector<int> turning_days(std::span<const WatchedDay> days) {
  std::vector<int> places;
  for (int at = 1; at < std::ssize(days); ++at) {
    const bool is_new = days[at].verdict != days[at - 1].verdict || days[at - 1].is_accepted;
    if (days[at].is_accepted || (is_change(days[at].verdict) && is_new)) places.push_back(at);
  }
  return places;
}

void add_daily_curve(Page& page, std::span<const WatchedDay> days) {
  std::vector<Layer> layers{
      {days.size() > 1 ? "band" : "target", "accent", interval_title(days.back().estimate.level)},
      {"guide", "ink", "Baseline"},
      {"curve", "accent", "Score"}};
  for (double place = 1; const WatchedDay& day : days) {
    const Estimate& estimate = day.estimate;
    layers[0].marks.push_back({place, estimate.score, "", estimate.low, estimate.high});
    layers[1].marks.push_back({place, day.baseline});
    layers[2].marks.push_back(
        {place++, estimate.score,
         fmt::format("{}\n{}: {} ({})", day.name, day_verdict_name(day.verdict),
                     percent(estimate.score), percent_range(estimate))});
  }
  constexpr int most_labelled = 4;
  for (const int at : turning_days(days) | std::views::reverse | std::views::take(most_labelled)) {
    Mark mark = layers[2].marks[at];
    mark.label = days[at].name;
    layers.push_back({"target",
                      days[at].verdict == DayVerdict::worse    ? "bad"
                      : days[at].verdict == DayVerdict::better ? "good"
                                                               : "muted",
                      "",
                      {mark}});
  }
  page.section("The score, day by day",
               "Each is what a full pass would have given, as it was estimated on that day.");
  page.charts({{.title = "The score and its interval by day",
                .x = {.label = "Day", .from = 1},
                .y = {"Score", "percent"},
                .layers = layers,
                .height = 340}});
}

void add_daily_changes(Page& page, std::span<const WatchedDay> days) {
  PageTable table{.columns = {{"Version", "name"},
                              {"Date", "text", false},
                              {"Verdict", "text"},
                              {"Baseline", "number", false},
                              {"Score", "share"}}};
  for (const int at : turning_days(days) | std::views::reverse) {
    const WatchedDay& day = days[at];
    table.rows.push_back(
        {day.name, day.date,
         fmt::format("{}{}", day_verdict_name(day.verdict), day.is_accepted ? ", accepted" : ""),
         percent(day.baseline), percent(day.estimate.score)});
  }
  page.section("Changes", table.rows.empty() ? "There has been none." : "The latest first.");
  page.table(table);
}

void add_flaky_tasks(Page& page, std::span<const FlakyTask> flaky) {
  PageTable table{.columns = {{"Task", "name"}, {"Runs"}, {"Mean score", "share"}}};
  for (const auto& [task, runs, mean] : flaky)
    table.rows.push_back({task, std::to_string(runs), percent(mean)});
  page.section("Flaky tasks", flaky.empty()
                                  ? "None has been seen."
                                  : "Each has both passed and failed while the agent was steady.");
  page.table(table);
}

}  // namespace

std::string watch_page(const WatchResult& result) {
  const WatchedDay& today = result.days.back();
  std::string facts;
  for (const std::vector<std::string>& row : watch_facts(result) | std::views::drop(2))
    facts += fmt::format("{}: {}. ", row[0], row[1]);
  Page page("Watch", fmt::format("{} is {}.", today.name, watch_answer(result)), facts);
  const Savings savings(result.days);
  page.tiles({{"Score", percent(today.estimate.score), percent_range(today.estimate)},
              {"Tasks run", std::to_string(today.tasks_run),
               fmt::format("of {}, in {}", today.tasks_total, counted(today.runs, "run"))},
              {"Flaky tasks", std::to_string(result.flaky.size())},
              {"Saved",
               savings.saved_usd ? dollars(std::max(*savings.saved_usd, 0.0))
                                 : counted(std::max(savings.full_runs - savings.runs, 0L), "run"),
               "in " + counted(std::ssize(result.days), "day")}});
  page.warnings(result.warnings);
  add_daily_curve(page, result.days);
  if (!result.findings.empty())
    page.section("What goes with it",
                 "Where today's runs differ from the baseline's by more than luck.");
  add_findings(page, first_findings(result.findings), watch_sides);
  if (!result.flips.empty()) add_flips(page, result.flips, watch_sides);
  add_daily_changes(page, result.days);
  add_flaky_tasks(page, result.flaky);
  return page.html(result.calibration->credits);
}

}  // namespace fewrun::report
