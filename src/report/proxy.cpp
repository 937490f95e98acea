#include "fewrun/proxy.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/names.hpp"
#include "fewrun/backtest.hpp"
#include "fewrun/error.hpp"
#include "fewrun/terminal.hpp"

namespace fewrun::report {
namespace {

Json with_proxy_skill(Json json, const ProxySkill& skill) {
  const auto measured = [&](double value) { return skill.systems > 0 ? Json(value) : Json(); };
  json.update({{"mae", measured(skill.mae)},
               {"mean_mae", measured(skill.mean_mae)},
               {"beats_mean", skill.beats_mean}});
  return json;
}

std::string proxy_skill_text(const ProxySkill& skill) {
  if (skill.systems == 0) return "not known";
  return fmt::format("{} points, against {} for the mean of the references", points(skill.mae),
                     points(skill.mean_mae));
}

Json proxy_forecast_json(const ProxyEstimate& estimate) {
  return {{"system", estimate.system.name},
          {"score", estimate.forecast.score},
          {"low", estimate.low},
          {"high", estimate.high},
          {"sd", estimate.forecast.sd()},
          {"instances_used", estimate.instances_used},
          {"instances_run", estimate.instances_run}};
}

Json proxy_worth_json(const ProxyWorth& worth) {
  return {{"runs", worth.runs},
          {"runs_beyond_mean", worth.runs_beyond_mean},
          {"cost_usd", or_null(worth.cost_usd)},
          {"runs_cost_usd", or_null(worth.runs_cost_usd)},
          {"cost_fraction", or_null(worth.cost_fraction())}};
}

std::string cost_fraction_text(double fraction) {
  return fraction < 1 ? fmt::format("{:.2g}%", 100 * std::min(fraction, 0.99))
                      : fmt::format("{:.1f} times", fraction);
}

TextRows proxy_worth_rows(const ProxyWorth& worth) {
  const auto runs = [](double count) { return counted(std::lround(count), "agent run"); };
  std::string price = "; --instance-cost and --run-cost would price that";
  if (const std::optional<double> fraction = worth.cost_fraction()) {
    price = fmt::format(", at {}{} their cost ({} against {})", cost_fraction_text(*fraction),
                        *fraction < 1 ? " of" : "", dollars(*worth.cost_usd),
                        dollars(*worth.runs_cost_usd));
  }
  return {{"Worth", "about " + runs(worth.runs) + price},
          {"", fmt::format("about {} more than the mean of the references is",
                           runs(worth.runs_beyond_mean))}};
}

std::string two_decimals(std::optional<double> value) {
  return value ? fmt::format("{:.2f}", *value) : "-";
}

}  // namespace

Json proxy_fit_json(const ProxySummary& summary) {
  Json profile = Json::array();
  for (const CapabilityShare& share : summary.profile) {
    profile.push_back({{"capability", share.capability},
                       {"chosen", share.chosen},
                       {"share", share.share},
                       {"pool_share", share.pool_share},
                       {"correlation", share.correlation}});
  }
  return with_proxy_skill({{"target", summary.target},
                           {"method", summary.method},
                           {"worth", summary.worth ? proxy_worth_json(*summary.worth) : Json()},
                           {"systems", summary.systems},
                           {"inner_folds", summary.inner_folds},
                           {"sources", summary.sources},
                           {"instances", summary.instances},
                           {"instances_total", summary.instances_total},
                           {"missing_share", summary.missing_share},
                           {"local_share", summary.rule.local_tenths / 10.0},
                           {"global_rank", summary.rule.global_rank},
                           {"level", summary.level},
                           {"half_width", summary.half_width},
                           {"profile", profile},
                           {"warnings", summary.warnings}},
                          summary.skill);
}

std::string proxy_fit_text(const ProxySummary& summary) {
  TextRows facts{
      {"Proxy for", fmt::format("{}, by the method '{}'", summary.target, summary.method)},
      {"Instances", fmt::format("{} of {}, from {}", summary.instances, summary.instances_total,
                                counted(summary.sources, "benchmark"))},
      {"References",
       fmt::format("{} in {}, with {} of their scores missing", summary.systems,
                   counted(summary.inner_folds, "fold"), percent(summary.missing_share))},
      {"Held-out error", proxy_skill_text(summary.skill)},
      {fmt::format("{:g}% interval", 100 * summary.level),
       fmt::format("about ±{} points", points(summary.half_width))}};
  if (summary.worth) facts.append_range(proxy_worth_rows(*summary.worth));
  TextRows profile{{"capability", "chosen", "share", "by chance", "mean correlation"}};
  for (const CapabilityShare& share : summary.profile) {
    profile.push_back({share.capability, std::to_string(share.chosen), percent(share.share),
                       percent(share.pool_share), fmt::format("{:+.2f}", share.correlation)});
  }
  return columns(facts) + "\n" + columns(profile);
}

Json proxy_plan_json(const ProxyPlan& plan) {
  Json sets = Json::array();
  for (const ProxySet& set : plan.sets) {
    Json instances = Json::array();
    for (const auto& [benchmark, id, position] : set.instances) {
      instances.push_back({{"benchmark", benchmark}, {"id", id}, {"position", or_null(position)}});
    }
    sets.push_back(
        with_proxy_skill({{"instances", instances},
                          {"flags", set.lm_eval_words.empty() ? Json() : Json(set.lm_eval_words)},
                          {"half_width", set.half_width}},
                         set.skill));
  }
  return {{"target", plan.target},        {"instances", sets.at(0)["instances"]},
          {"flags", sets.at(0)["flags"]}, {"sets", sets},
          {"overlap", plan.overlap},      {"warnings", plan.warnings}};
}

std::string proxy_plan_text(const ProxyPlan& plan, std::string_view format) {
  const bool placed = std::ranges::none_of(plan.sets, &std::string::empty, &ProxySet::lm_eval_line);
  if (format == "lm-eval" && !placed) {
    fail(
        "lm-eval selects by row, and not every instance's row is known: fit the proxy to lm-eval's "
        "sample logs, or use {}",
        option_name("format", "ids"));
  }
  std::string text;
  for (const ProxySet& set : plan.sets) {
    if (!text.empty()) text += "\n";
    if (placed && format != "ids") {
      text += set.lm_eval_line + "\n";
      continue;
    }
    for (const PlannedInstance& instance : set.instances) {
      text += instance.benchmark + "\t" + instance.id + "\n";
    }
  }
  return text;
}

Json proxy_estimate_json(const ProxyEstimate& estimate) {
  Json json = with_proxy_skill(proxy_forecast_json(estimate), estimate.skill);
  json.update({{"target", estimate.target},
               {"method", estimate.method},
               {"level", estimate.level},
               {"rank", estimate.rank},
               {"rank_of", estimate.rank_of},
               {"warnings", estimate.warnings}});
  for (const ProxyPreference& preference : estimate.preferences) {
    json["preferences"].push_back({{"reference", preference.reference},
                                   {"reference_score", preference.reference_score},
                                   {"probability_better", preference.probability_better}});
  }
  return json;
}

std::string proxy_estimate_text(const ProxyEstimate& estimate) {
  const auto preferred = std::ranges::count_if(
      estimate.preferences, [](const auto& over) { return over.probability_better > 0.5; });
  return columns({{"Forecast score",
                   fmt::format("{} on {}   ({:g}% interval {} to {})",
                               percent(estimate.forecast.score), estimate.target,
                               100 * estimate.level, points(estimate.low), points(estimate.high))},
                  {"Rank", fmt::format("about {} of {}", ordinal(estimate.rank), estimate.rank_of)},
                  {"Pairwise", fmt::format("preferred to {} of {}", preferred,
                                           counted(std::ssize(estimate.preferences), "reference"))},
                  {"Based on", fmt::format("{} of the {} run", estimate.instances_used,
                                           counted(estimate.instances_run, "instance"))},
                  {"Held-out error", proxy_skill_text(estimate.skill)}});
}

Json proxy_screen_json(const ProxyScreen& screen) {
  Json candidates = Json::array();
  for (const ScreenedCandidate& candidate : screen.candidates) {
    Json json = proxy_forecast_json(candidate.estimate);
    json.update({{"rank", candidates.size() + 1},
                 {"probability_best", candidate.probability_best},
                 {"probability_above", or_null(candidate.probability_above)},
                 {"deserves_runs", candidate.deserves_runs}});
    candidates.push_back(std::move(json));
  }
  return {{"target", screen.target},
          {"level", screen.level},
          {"above", or_null(screen.above)},
          {"candidates", candidates},
          {"warnings", screen.warnings}};
}

std::string proxy_screen_text(const ProxyScreen& screen) {
  TextRows rows{{"candidate", "forecast", fmt::format("{:g}% interval", 100 * screen.level),
                 screen.above ? "chance above" : "chance of best", "agent runs"}};
  for (const ScreenedCandidate& candidate : screen.candidates) {
    const ProxyEstimate& estimate = candidate.estimate;
    rows.push_back({estimate.system.name, percent(estimate.forecast.score),
                    points(estimate.low) + " to " + points(estimate.high),
                    two_decimals(candidate.probability_above.value_or(candidate.probability_best)),
                    candidate.deserves_runs ? "yes" : "no"});
  }
  return fmt::format("{}\nRun {} of {} on {}: {}.\n", columns(rows),
                     std::ranges::count_if(screen.candidates, &ScreenedCandidate::deserves_runs),
                     counted(std::ssize(screen.candidates), "candidate"), screen.target,
                     screen.above
                         ? "no other's interval reaches " + percent(*screen.above)
                         : fmt::format("the chance that the best is among them is {:g}% or more",
                                       100 * screen.level));
}

Json proxy_backtest_json(const ProxyBacktestResult& result, bool with_predictions) {
  BacktestResult plain{.benchmark = result.target,
                       .holdout = result.holdout,
                       .level = result.level,
                       .folds = result.folds,
                       .systems = result.systems,
                       .warnings = result.warnings};
  for (const ProxyBacktestRow& row : result.rows) {
    plain.rows.push_back({.method = row.method,
                          .budget = row.budget,
                          .accuracy = row.accuracy,
                          .predictions = row.predictions});
  }
  Json json = backtest_json(plain, with_predictions);
  json.erase("tasks");
  json.update({{"instances", result.instances}, {"mean_mae", result.mean_mae}});
  for (std::size_t index = 0; index < result.rows.size(); ++index) {
    json["rows"][index].update({{"select", result.rows[index].selection},
                                {"preference", or_null(result.rows[index].preference)},
                                {"worth", proxy_worth_json(result.rows[index].worth)}});
  }
  return json;
}

std::string proxy_backtest_text(const ProxyBacktestResult& result) {
  TextRows rows{{"method", "instances", "error", "coverage", "half-width", "kendall", "spearman",
                 "pairwise", "preference", "worth", "cost"}};
  for (const ProxyBacktestRow& row : result.rows) {
    const Accuracy& accuracy = row.accuracy;
    const bool budgeted = row.selection != "all" && row.selection != "none";
    rows.push_back({row.method, budgeted ? std::to_string(row.budget) : row.selection,
                    fmt::format("{:.3f} ± {:.3f}", accuracy.mae, accuracy.mae_se),
                    fmt::format("{:.2f} ± {:.2f}", accuracy.coverage, accuracy.coverage_se),
                    fmt::format("{:.3f}", accuracy.width / 2), two_decimals(accuracy.kendall),
                    two_decimals(accuracy.spearman), two_decimals(accuracy.pairwise),
                    two_decimals(row.preference), fmt::format("{:.0f}", row.worth.runs),
                    row.worth.cost_fraction().transform(cost_fraction_text).value_or("-")});
  }
  return fmt::format(
      "{}: {}, {}, held out by {} in {}\n\n{}\n"
      "Error is the mean absolute error of the score; for the mean of the references it is "
      "{:.3f}.\nCoverage is that of the {:g}% interval. ± is a bootstrap standard error over "
      "systems.\nWorth is the number of agent runs whose plain score is as close, and cost is "
      "beside theirs.\n",
      result.target, counted(std::ssize(result.systems), "system"),
      counted(result.instances, "source instance"), holdout_name(result.holdout),
      counted(result.folds, "fold"), columns(rows), result.mean_mae, 100 * result.level);
}

}  // namespace fewrun::report
