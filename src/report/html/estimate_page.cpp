#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/names.hpp"
#include "estimation/hindsight.hpp"
#include "fewrun/estimate.hpp"
#include "fewrun/live.hpp"
#include "report/html/breakdown.hpp"
#include "report/html/standings.hpp"
#include "report/live.hpp"

namespace fewrun::report {
namespace {

/// The page calls a result surprising if its absolute residual is at least this. For a pass or a
/// failure, that means odds of three to one against.
constexpr double surprising_residual = 0.75;

std::string estimate_detail(const EstimateResult& result) {
  const Estimate& estimate = result.estimate;
  std::string detail =
      fmt::format("The {} is {}, from {} of {}.", interval_title(estimate.level),
                  percent_range(estimate), result.tasks_run, counted(result.tasks_total, "task"));
  if (const auto& failed = result.with_unscored_failed) {
    return fmt::format("{} It allows for {} with no score: if those failed, the estimate is {}.",
                       detail, counted(std::ssize(result.rerun), "more task"),
                       percent(failed->score));
  }
  for (const Outlook& outlook : result.outlook) {
    if (outlook.half_width >= estimate.half_width()) continue;
    return fmt::format("{} Running {} would narrow it from ±{} to about ±{} points{}.", detail,
                       counted(outlook.more_tasks, "more task"), points(estimate.half_width()),
                       points(outlook.half_width),
                       outlook.cost_usd ? ", for about " + dollars(*outlook.cost_usd) : "");
  }
  return detail;
}

std::vector<Tile> estimate_tiles(const EstimateResult& result) {
  std::vector<Tile> tiles{
      {"Estimated score", percent(result.estimate.score), percent_range(result.estimate)}};
  if (result.rank_of > 1) {
    tiles.push_back(
        {"Rank", ordinal(result.rank),
         fmt::format("{} to {} of {}{}", ordinal(result.rank_best), ordinal(result.rank_worst),
                     result.rank_of, as_of(result.leaderboard_date))});
  }
  std::string of_tasks = fmt::format("of {}", result.tasks_total);
  if (result.runs > result.tasks_run) of_tasks += ", in " + counted(result.runs, "run");
  tiles.push_back({"Tasks run", std::to_string(result.tasks_run), of_tasks});
  if (result.spent_usd) {
    tiles.push_back({result.runs_without_cost > 0 ? "Spent, at least" : "Spent",
                     dollars(*result.spent_usd),
                     result.full_cost_usd ? "of about " + dollars(*result.full_cost_usd) : ""});
  }
  return tiles;
}

std::vector<std::string> estimate_warnings(const EstimateResult& result) {
  std::vector<std::string> warnings = result.estimate.warnings;
  if (result.unclear_failures == 0) return warnings;
  warnings.push_back(counted(result.unclear_failures, "run") +
                     " ended in an error of unclear cause and counted as failed");
  if (const auto& clear = result.without_unclear_failures) {
    warnings.back() += fmt::format("; otherwise the estimate is {} ({})", percent(clear->score),
                                   percent_range(*clear));
  }
  return warnings;
}

void add_estimate_path(Page& page, const Session& session, double level) {
  const std::vector<PathPoint> path = estimate_path(session, level);
  if (path.empty()) return;
  Layer band{path.size() > 1 ? "band" : "target", "accent", interval_title(level)};
  Layer line{"line", "accent", "Estimate"};
  Layer passes{"dots", "good", "After a pass"};
  Layer failures{"dots", "bad", "After a failure"};
  Layer partial{"dots", "muted", "After a partial score"};
  for (const auto& [runs, task, task_score, estimate] : path) {
    const double x = runs;
    band.marks.push_back({.x = x, .y = estimate.score, .low = estimate.low, .high = estimate.high});
    line.marks.push_back({x, estimate.score});
    Layer& dots = task_score == 1 ? passes : (task_score == 0 ? failures : partial);
    dots.marks.push_back(
        {x, estimate.score,
         fmt::format("{}\nRun {} {}: {} ({})", task, runs, outcome_word(task_score),
                     percent(estimate.score), percent_range(estimate))});
  }
  const double first = path.front().estimate.half_width();
  page.section("The interval, run by run",
               path.size() == 1
                   ? "There is one estimate so far."
                   : fmt::format("It went from ±{} points after {} to ±{} after {}. Runs are in "
                                 "the order in which they were made or read.",
                                 points(first), counted(path.front().runs, "run"),
                                 points(path.back().estimate.half_width()), path.back().runs));
  page.charts({{.title = "The estimate and its interval after each run",
                .x = {.label = "Runs"},
                .y = {.label = "Score", .unit = "percent"},
                .layers = {band, line, passes, failures, partial}}});
}

/// The expected number of surprising results, if each task is one pass-or-fail trial.
double surprises_by_chance(const std::vector<Expectation>& expectations) {
  double count = 0;
  for (const Expectation& task : expectations) {
    const double rarer = std::min(task.expected, 1 - task.expected);
    if (rarer <= 1 - surprising_residual) count += rarer;
  }
  return count;
}

std::string surprise_summary(const std::vector<Expectation>& expectations, long surprises) {
  const bool pass_or_fail = std::ranges::all_of(
      expectations, [](const Expectation& task) { return task.score == 0 || task.score == 1; });
  const std::string found = surprises == 0 ? "No result" : counted(surprises, "result");
  const std::string method = "Each task is predicted without sight of its own result.";
  if (!pass_or_fail) {
    return fmt::format("{} lay {:g} points or more from expectation. {}", found,
                       100 * surprising_residual, method);
  }
  return fmt::format(
      "{} came against odds of three to one or more; chance alone would give about {:.1f}. {}",
      found, surprises_by_chance(expectations), method);
}

void add_surprises(Page& page, const Session& session) {
  const std::vector<Expectation> expectations = task_expectations(session);
  if (expectations.empty()) return;
  Layer usual{"dots", "muted", "Within expectation"};
  Layer passes{"dots", "good", "Surprising pass"};
  Layer failures{"dots", "bad", "Surprising failure"};
  PageTable table{.columns = {{"Task", "name"},
                              {"Result", "text"},
                              {"Earlier systems' score", "number", false},
                              {"Expected", "share"}}};
  for (const auto& [task, score, expected, pass_rate] : expectations) {
    const bool surprising = std::abs(score - expected) >= surprising_residual;
    Layer& dots = surprising ? (score > expected ? passes : failures) : usual;
    dots.marks.push_back(
        {expected, score,
         fmt::format("{}\n{}, with {} expected", task, outcome_word(score), percent(expected))});
    if (!surprising) continue;
    table.rows.push_back(
        {task, outcome_word(score), pass_rate ? percent(*pass_rate) : "", percent(expected)});
  }
  page.section("Surprising passes and failures",
               surprise_summary(expectations, std::ssize(table.rows)));
  page.charts({{.title = "Each task's result against expectation",
                .x = {"Expected score", "percent", 0, 1},
                .y = {"", "outcome", 0, 1},
                .layers = {usual, passes, failures},
                .height = 150}});
  page.table(table);
}

/// `stopped` says why a live run ended; it is empty for results from files.
std::string session_page(const Session& session, const EstimateResult& result,
                         const std::string& stopped) {
  const Calibration& calibration = session.calibration();
  const std::string name = result.system.empty() ? "This system" : result.system;
  const Entrant target{name, result.estimate, session.map_position()};
  const bool exact = result.estimate.half_width() == 0 && result.tasks_run == result.tasks_total;
  Page page(stopped.empty() ? "Estimate" : "Live run",
            fmt::format("{} {} {} on {}.", target.name, exact ? "scored" : "would score about",
                        percent(result.estimate.score),
                        benchmark_title(calibration.benchmark, calibration.benchmark_version)),
            exact ? "It has run every task." : estimate_detail(result));
  page.tiles(estimate_tiles(result));
  if (result.at_least)
    page.note(fmt::format("The gate {}{}.",
                          result.at_least->result == GateResult::undecided ? "is " : "",
                          floor_text(*result.at_least)));
  if (result.guarantee) page.note(fmt::format("With a guarantee: {}.", guarantee_text(result)));
  if (!stopped.empty()) page.note(fmt::format("Stopped: {}.", stopped));
  page.warnings(estimate_warnings(result));
  add_leaderboard(page, calibration.leaderboard(), {target});
  const std::array subject{Subject{name, &session}};
  add_group_scores(page, subject, result.estimate.level);
  add_tasks_run(page, subject);
  add_summaries(page, result.summaries);
  page.folded(statistics_title, [&] {
    add_estimate_path(page, session, result.estimate.level);
    add_surprises(page, session);
    add_system_map(page, system_map(calibration), {target});
  });
  return page.html(calibration_sources(calibration));
}

}  // namespace

std::string estimate_page(const Session& session, const EstimateResult& result) {
  return session_page(session, result, "");
}

std::string run_page(const RunResult& result) {
  return session_page(result.session, result.estimate, run_stop_text(result));
}

}  // namespace fewrun::report
