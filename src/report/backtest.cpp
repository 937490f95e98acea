#include "fewrun/backtest.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/names.hpp"
#include "fewrun/terminal.hpp"

namespace fewrun::report {

Json accuracy_json(const Accuracy& accuracy) {
  return {{"mae", accuracy.mae},
          {"mae_se", accuracy.mae_se},
          {"bias", accuracy.bias},
          {"coverage", accuracy.coverage},
          {"coverage_se", accuracy.coverage_se},
          {"width", accuracy.width},
          {"width_se", accuracy.width_se},
          {"kendall", accuracy.kendall},
          {"spearman", accuracy.spearman},
          {"pairwise", or_null(accuracy.pairwise)}};
}

Json backtest_json(const BacktestResult& result, bool with_predictions) {
  Json rows = Json::array();
  for (const BacktestRow& row : result.rows) {
    Json& json = rows.emplace_back(accuracy_json(row.accuracy));
    json["method"] = row.method;
    json["select"] = selection_name(row.selection);
    json["budget"] = row.budget;
    json["cost_usd"] = or_null(row.cost_usd);
    if (!with_predictions) continue;
    for (const Prediction& prediction : row.predictions) {
      json["predictions"].push_back({{"system", result.systems[prediction.system]},
                                     {"draw", prediction.draw},
                                     {"truth", prediction.truth},
                                     {"score", prediction.score},
                                     {"low", prediction.low},
                                     {"high", prediction.high}});
    }
  }
  return {{"benchmark", result.benchmark},
          {"holdout", holdout_name(result.holdout)},
          {"level", result.level},
          {"folds", result.folds},
          {"systems", result.systems.size()},
          {"tasks", result.tasks},
          {"rows", rows},
          {"warnings", result.warnings}};
}

std::string backtest_text(const BacktestResult& result) {
  const bool priced = std::ranges::any_of(
      result.rows, [](const BacktestRow& row) { return row.cost_usd.has_value(); });
  TextRows rows{{"method", "select", "tasks", "error", "coverage", "half-width", "kendall",
                 "spearman", "pairwise"}};
  if (priced) rows.back().emplace_back("spent");
  for (const BacktestRow& row : result.rows) {
    const Accuracy& accuracy = row.accuracy;
    rows.push_back(
        {row.method, std::string(selection_name(row.selection)), std::to_string(row.budget),
         fmt::format("{:.3f} ± {:.3f}", accuracy.mae, accuracy.mae_se),
         fmt::format("{:.2f} ± {:.2f}", accuracy.coverage, accuracy.coverage_se),
         fmt::format("{:.3f}", accuracy.width / 2), fmt::format("{:.2f}", accuracy.kendall),
         fmt::format("{:.2f}", accuracy.spearman),
         accuracy.pairwise ? fmt::format("{:.2f}", *accuracy.pairwise) : "-"});
    if (priced) rows.back().push_back(row.cost_usd ? dollars(*row.cost_usd) : "-");
  }
  return fmt::format(
      "{}: {}, {}, held out by {} in {}\n\n{}\n"
      "Error is the mean absolute error of the score, and coverage is that of the {:g}% interval.\n"
      "± is a bootstrap standard error over systems.\n",
      result.benchmark, counted(std::ssize(result.systems), "system"),
      counted(result.tasks, "task"), holdout_name(result.holdout), counted(result.folds, "fold"),
      columns(rows), 100 * result.level);
}

}  // namespace fewrun::report
