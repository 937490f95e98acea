#include <fmt/format.h>

#include <ranges>

#include "core/names.hpp"
#include "report/html/standings.hpp"
#include "report/suite.hpp"

namespace fewrun::report {
namespace {

/// A phone has room for the names and two figures.
PageTable page_table(TextRows rows) {
  PageTable table{.shown = static_cast<int>(rows.size())};
  for (const std::string& title : rows.front())
    table.columns.push_back(
        {title, table.columns.empty() ? "name" : "number", table.columns.size() < 3});
  table.rows.assign_range(rows | std::views::drop(1) | std::views::as_rvalue);
  return table;
}

std::vector<std::string> suite_sources(const Suite& suite) {
  std::vector<std::string> sources;
  for (const SuiteBenchmark& one : suite.benchmarks) {
    std::vector<std::string> own = calibration_sources(*one.calibration);
    own.front().insert(0, one.name + ": ");
    for (std::string& source : own) {
      if (!std::ranges::contains(sources, source)) sources.push_back(std::move(source));
    }
  }
  return sources;
}

std::string mean_title(const Suite& suite) {
  return "the mean of " + counted(std::ssize(suite.benchmarks), "benchmark");
}

/// `stopped` says why a live run ended; it is empty for results from files.
std::string scores_page(const SuiteEstimate& result, const std::string& stopped) {
  Page page(
      "Suite",
      fmt::format("{} would score about {} on {}.", suite_system(result),
                  percent(result.mean.score), mean_title(result.suite)),
      fmt::format("The {} is {}. It allows for errors that go the same way on several benchmarks.",
                  interval_title(result.mean.level), percent_range(result.mean)));
  page.table(page_table(suite_table(result)));
  std::string facts;
  for (const std::vector<std::string>& row : suite_facts(result))
    facts += fmt::format("{}: {}. ", row[0], row[1]);
  page.note(facts + (stopped.empty() ? "" : fmt::format("Stopped: {}.", stopped)));
  page.warnings(result.mean.warnings);
  std::vector<Layer> spans;
  for (const auto& [benchmark, one] : std::views::zip(result.suite.benchmarks, result.benchmarks))
    spans.push_back(score_span(benchmark.name, one.estimate, "muted"));
  spans.push_back(score_span("Mean", result.mean, "accent"));
  page.section("Scores", "Each is for the whole benchmark, whichever tasks were run.");
  page.charts(
      {interval_chart("Each benchmark's score, with its interval", {"Score", "percent"}, spans)});
  return page.html(suite_sources(result.suite));
}

}  // namespace

std::string suite_page(const SuiteEstimate& result) { return scores_page(result, ""); }

std::string suite_run_page(const SuiteRun& result) {
  return scores_page(result.estimate, suite_stop_text(result));
}

std::string suite_compare_page(const SuiteComparison& result) {
  const SideNames& names = result.benchmarks.front().names;
  const ComparisonAnswer answer = answer_of(result);
  const Judgement& means = result.judgement;
  Page page(
      "Comparison", fmt::format("On {}: {}.", mean_title(result.suite), answer.heading(names)),
      fmt::format("They would score about {} and {}, a difference of {} points; the {} is {}.",
                  percent(means.a.score), percent(means.b.score), signed_points(means.difference),
                  interval_title(answer.level), signed_range(means.low, means.high)));
  for (const std::vector<std::string>& row : answer.loop_rows())
    page.note(fmt::format("{}: {}.", row[0], row[1]));
  page.warnings(result.warnings);
  std::vector<Layer> spans;
  for (const auto& [benchmark, one] : std::views::zip(result.suite.benchmarks, result.benchmarks))
    spans.push_back(difference_span(
        benchmark.name, {one.judgement.difference, one.judgement.low, one.judgement.high}));
  spans.push_back(difference_span("Mean", {means.difference, means.low, means.high}));
  page.section("The differences", fmt::format("How far {} is ahead of {}.", names[0], names[1]));
  page.charts({interval_chart("Each benchmark's difference, with its interval",
                              {"Points", "points"}, spans)});
  page.table(page_table(suite_table(result)));
  for (const auto& [benchmark, one] : std::views::zip(result.suite.benchmarks, result.benchmarks)) {
    if (one.findings.empty()) continue;
    page.section("On " + benchmark.name, "Where the two systems' runs differ by more than luck.");
    add_findings(page, first_findings(one.findings), names);
  }
  return page.html(suite_sources(result.suite));
}

std::string suite_rank_page(const SuiteRanking& ranking) {
  const SuiteRanking::System& best = ranking.systems.front();
  Page page("Ranking",
            fmt::format("{} has the highest estimate of {} on {}.", best.name,
                        counted(std::ssize(ranking.systems), "system"), mean_title(ranking.suite)),
            fmt::format("It would score about {}, and its chance of being best is {}.",
                        percent(best.mean.score), chance_text(best.chance_best)));
  page.warnings(ranking.warnings);
  std::vector<Layer> spans;
  for (const SuiteRanking::System& one : ranking.systems | std::views::take(10))
    spans.push_back(score_span(one.name, one.mean, spans.empty() ? "accent" : "muted"));
  page.section(
      "Scores",
      "Each is a mean over reruns. A leader is partly lucky, so close scores are drawn together.");
  page.charts(
      {interval_chart("Each system's mean, with its interval", {"Mean score", "percent"}, spans)});
  page.table(page_table(suite_table(ranking)));
  return page.html(suite_sources(ranking.suite));
}

}  // namespace fewrun::report
