#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "core/names.hpp"
#include "fewrun/backtest.hpp"
#include "report/html/standings.hpp"

namespace fewrun::report {
namespace {

/// One method under one selection, at rising budgets.
struct Series {
  std::string name;
  std::vector<const BacktestRow*> rows;
};

std::vector<Series> backtest_series(const BacktestResult& result) {
  std::vector<Series> all;
  for (const BacktestRow& row : result.rows) {
    const std::string name =
        row.selection == Selection::best
            ? row.method
            : fmt::format("{} ({})", row.method, selection_name(row.selection));
    if (all.empty() || all.back().name != name) all.push_back({name});
    all.back().rows.push_back(&row);
  }
  return all;
}

std::string whole_percent(double fraction) { return fmt::format("{:.0f}%", 100 * fraction); }

std::string row_tip(const Series& series, const BacktestRow& row) {
  return fmt::format("{}, {}{}\nError {} points, coverage {}", series.name,
                     counted(row.budget, "task"), row.cost_usd ? ", " + dollars(*row.cost_usd) : "",
                     points(row.accuracy.mae), whole_percent(row.accuracy.coverage));
}

using SeriesMarks = std::function<std::vector<Mark>(const Series&)>;

Chart with_curves(Chart chart, const std::vector<Series>& all, const SeriesMarks& marks) {
  for (int at = 0; at < std::ssize(all); ++at) {
    chart.layers.push_back({"curve", series_tone(at), all[at].name, marks(all[at])});
  }
  return chart;
}

/// A mark for each row that has an `x`.
SeriesMarks by_row(std::optional<double> (*x)(const BacktestRow&), double Accuracy::* y) {
  return [=](const Series& series) {
    std::vector<Mark> marks;
    for (const BacktestRow* row : series.rows) {
      if (x(*row)) marks.push_back({*x(*row), row->accuracy.*y, row_tip(series, *row)});
    }
    return marks;
  };
}

std::optional<double> tasks_of_row(const BacktestRow& row) { return row.budget; }
std::optional<double> dollars_of_row(const BacktestRow& row) { return row.cost_usd; }

void add_errors(Page& page, const BacktestResult& result, const std::vector<Series>& all) {
  const Axis error{.label = "Mean absolute error, points", .unit = "points", .from = 0};
  std::vector charts{with_curves({"By tasks", {.label = "Tasks run", .logarithmic = true}, error},
                                 all, by_row(tasks_of_row, &Accuracy::mae))};
  const bool priced = std::ranges::any_of(
      result.rows, [](const BacktestRow& row) { return row.cost_usd.has_value(); });
  if (priced) {
    charts.push_back(
        with_curves({"By dollars",
                     {.label = "Spent on one system", .unit = "dollars", .logarithmic = true},
                     error},
                    all, by_row(dollars_of_row, &Accuracy::mae)));
  }
  page.section(priced ? "Error against tasks and dollars" : "Error against tasks",
               fmt::format("How far the estimate lay from the full score; lower is better. {}",
                           priced ? "Spending is the mean over the systems whose costs are known."
                                  : "The runs state no costs, so there is no chart by dollars."));
  page.charts(charts);
}

void add_coverage(Page& page, const BacktestResult& result, const std::vector<Series>& all) {
  const int budget = all.front().rows.back()->budget;
  const auto at_levels = [&](const Series& series) {
    const BacktestRow& row = *series.rows.back();
    std::vector<Mark> marks;
    const auto add = [&](double level, double coverage) {
      marks.push_back(
          {level, coverage,
           fmt::format("{}, {}\nThe {} held {}", series.name, counted(row.budget, "task"),
                       interval_title(level), whole_percent(coverage))});
    };
    if (row.coverage_at_levels.size() != page_levels.size()) {
      add(result.level, row.accuracy.coverage);
      return marks;
    }
    for (std::size_t at = 0; at < page_levels.size(); ++at) {
      add(page_levels[at], row.coverage_at_levels[at]);
    }
    return marks;
  };
  const Axis real{"Real coverage", "percent", 0.5, 1};
  const Layer diagonal{"guide", "ink", "As stated", {{0.5, 0.5}, {1, 1}}};
  const Layer stated{
      "guide",
      "ink",
      "As stated",
      {{1.0 * all.front().rows.front()->budget, result.level}, {1.0 * budget, result.level}}};
  page.section("Stated against real coverage",
               "How often the interval held the full score. Below the dashed line it is too narrow "
               "to be trusted; far above, it is wider than it need be.");
  page.charts({with_curves({"By level, at " + counted(budget, "task"),
                            {"Stated level", "percent", 0.5, 1},
                            real,
                            {diagonal}},
                           all, at_levels),
               with_curves({"By tasks, for the " + interval_title(result.level),
                            {.label = "Tasks run", .logarithmic = true},
                            real,
                            {stated}},
                           all, by_row(tasks_of_row, &Accuracy::coverage))});
}

/// The predictions of the first draw, in descending order of absolute error.
std::vector<Prediction> largest_misses_first(const BacktestRow& row) {
  std::vector<Prediction> predictions = row.predictions;
  std::erase_if(predictions, [](const Prediction& one) { return one.draw > 0; });
  std::ranges::stable_sort(predictions, std::greater(),
                           [](const Prediction& one) { return std::abs(one.score - one.truth); });
  return predictions;
}

void add_predictions(Page& page, const BacktestResult& result, const Series& series) {
  const BacktestRow& row = *series.rows.back();
  Layer held{"dots", "accent", "Inside its interval"};
  Layer missed{"dots", "bad", "Outside its interval"};
  double least = 1;
  double most = 0;
  PageTable table{.columns = {{"System, by the size of the miss", "name"},
                              {"Full score"},
                              {"Estimate"},
                              {interval_title(result.level), "number", false}},
                  .shown = 5};
  for (const auto& [system, draw, truth, score, low, high] : largest_misses_first(row)) {
    const std::string range = percent_range({score, low, high});
    table.rows.push_back({result.systems[system], percent(truth), percent(score), range});
    Layer& dots = covers(low, high, truth) ? held : missed;
    dots.marks.push_back(
        {truth, score,
         fmt::format("{}\nFull score {}, estimated {} ({})", result.systems[system], percent(truth),
                     percent(score), range)});
    least = std::min(least, truth);
    most = std::max(most, truth);
  }
  page.section("Every system's estimate",
               fmt::format("Each dot is a held-out system in one replay of {} with {}.",
                           series.name, counted(row.budget, "task")));
  page.charts({{.title = "Estimates against full scores",
                .x = {"Full score", "percent"},
                .y = {"Estimate", "percent"},
                .layers = {{"guide", "ink", "Exact", {{least, least}, {most, most}}}, held, missed},
                .height = 380}});
  page.table(table);
}

void add_backtest_table(Page& page, const std::vector<Series>& all) {
  PageTable table{.columns = {{"Method", "name"},
                              {"Tasks"},
                              {"Error"},
                              {"Coverage"},
                              {"Half-width", "number", false},
                              {"Kendall's τ", "number", false},
                              {"Spent", "number", false}},
                  .shown = 40};
  bool priced = false;
  for (const Series& series : all) {
    for (const BacktestRow* row : series.rows) {
      const Accuracy& accuracy = row->accuracy;
      priced |= row->cost_usd.has_value();
      table.rows.push_back(
          {series.name, std::to_string(row->budget),
           fmt::format("{} ± {}", points(accuracy.mae), points(accuracy.mae_se)),
           fmt::format("{:.0f} ± {}", 100 * accuracy.coverage, whole_percent(accuracy.coverage_se)),
           points(accuracy.width / 2), fmt::format("{:.2f}", accuracy.kendall),
           row->cost_usd ? dollars(*row->cost_usd) : ""});
    }
  }
  if (!priced) table.columns.pop_back();
  page.section(
      "All figures",
      "Error and half-width are in points of score; ± is a bootstrap standard error over "
      "systems. Kendall's τ is 1 where the estimates put the systems in their true order.");
  page.table(table);
}

}  // namespace

std::string backtest_page(const BacktestResult& result) {
  const std::vector<Series> all = backtest_series(result);
  // The headline is for the first method asked for; picking the best of several would flatter it.
  const Series& first = all.front();
  const BacktestRow& row = *first.rows.back();
  const Accuracy& accuracy = row.accuracy;
  const auto tested = std::ranges::count(row.predictions, 0, &Prediction::draw);
  Page page("Backtest",
            fmt::format("With {} of {}, {} misses the score on {} by {} points on average.",
                        row.budget, counted(result.tasks, "task"), first.name,
                        benchmark_title(result.benchmark), points(accuracy.mae)),
            fmt::format("Its {} held the full score {} of the time. Each system was estimated by a "
                        "calibration that had not seen it (hold-out: {}).",
                        interval_title(result.level), whole_percent(accuracy.coverage),
                        holdout_name(result.holdout)));
  page.tiles({{"Mean error", points(accuracy.mae), "points, at " + counted(row.budget, "task")},
              {"Real coverage", whole_percent(accuracy.coverage),
               fmt::format("{:g}% stated", 100 * result.level)},
              {"Mean interval", "±" + points(accuracy.width / 2), "points"},
              {"Systems tested", std::to_string(tested), "in " + counted(result.folds, "fold")}});
  page.warnings(result.warnings);
  add_errors(page, result, all);
  add_predictions(page, result, first);
  page.folded(statistics_title, [&] {
    add_coverage(page, result, all);
    add_backtest_table(page, all);
  });
  return page.html();
}

}  // namespace fewrun::report
