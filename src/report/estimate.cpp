#include "fewrun/estimate.hpp"

#include <fmt/format.h>

#include "core/names.hpp"
#include "fewrun/terminal.hpp"
#include "report/figures.hpp"

namespace fewrun::report {
namespace {

std::string evidence_line(const EstimateResult& result) {
  std::string line = fmt::format("{} of {} tasks", result.tasks_run, result.tasks_total);
  if (result.runs > result.tasks_run) line += fmt::format(" ({} runs)", result.runs);
  if (!result.spent_usd) return line;
  line += ", " + dollars(*result.spent_usd);
  if (result.full_cost_usd) line += " of about " + dollars(*result.full_cost_usd);
  if (result.runs_without_cost > 0) {
    line += fmt::format(" ({} of unknown cost)", counted(result.runs_without_cost, "run"));
  }
  return line;
}

std::string outlook_line(const Outlook& outlook) {
  return fmt::format("{} would narrow this to about ±{}{}",
                     counted(outlook.more_tasks, "more task"), points(outlook.half_width),
                     outlook.cost_usd ? ", for about " + dollars(*outlook.cost_usd) : "");
}

std::string groups_text(const EstimateResult& result) {
  TextRows rows{{"Category", "Tasks", "Run", "Score", interval_title(result.estimate.level)}};
  for (const auto& [name, tasks, tasks_run, estimate] : result.groups) {
    rows.push_back({name, std::to_string(tasks), std::to_string(tasks_run), percent(estimate.score),
                    points_range(estimate)});
  }
  return result.groups.empty() ? "" : "\n" + columns(rows);
}

std::string predictions_text(const EstimateResult& result) {
  TextRows rows{{"Task", "Chance"}};
  for (const auto& [task, chance] : result.predictions) rows.push_back({task, percent(chance)});
  return result.predictions.empty() ? "" : "\n" + columns(rows);
}

Json guarantee_json(const GuaranteeRecord& record) {
  Json draws = Json::array();
  for (const auto& [task, probability, expected, expected_left] : record.draws) {
    draws.push_back({{"task", task},
                     {"probability", probability},
                     {"expected", expected},
                     {"expected_left", expected_left}});
  }
  return {{"stopped_early", record.stopped_early},
          {"sampled", interval_json(record.sampled)},
          {"draws", draws}};
}

}  // namespace

Json outlook_json(const Outlook& outlook) {
  return {{"more_tasks", outlook.more_tasks},
          {"half_width", outlook.half_width},
          {"cost_usd", or_null(outlook.cost_usd)}};
}

Json estimate_json(const EstimateResult& result) {
  Json json{{"system", result.system},
            {"benchmark", result.benchmark},
            {"edition", edition_json(result.edition)},
            {"method", result.method},
            {"seed", result.seed},
            {"guarantee", or_null(result.guarantee.transform(guarantee_json))},
            {"score", result.estimate.score},
            {"low", result.estimate.low},
            {"high", result.estimate.high},
            {"level", result.estimate.level},
            {"rank", result.rank},
            {"rank_best", result.rank_best},
            {"rank_worst", result.rank_worst},
            {"rank_of", result.rank_of},
            {"leaderboard_date", result.leaderboard_date},
            {"nearest", Json::array()},
            {"tasks_run", result.tasks_run},
            {"tasks_total", result.tasks_total},
            {"runs", result.runs},
            {"spent_usd", or_null(result.spent_usd)},
            {"runs_without_cost", result.runs_without_cost},
            {"full_cost_usd", or_null(result.full_cost_usd)},
            {"outlook", Json::array()},
            {"rerun", result.rerun},
            {"with_unscored_failed", nullptr},
            {"unclear_failures", result.unclear_failures},
            {"without_unclear_failures", nullptr},
            {"groups", Json::array()},
            {"predictions", Json::array()},
            {"pass_at_k", nullptr},
            {"pass_hat_k", nullptr},
            {"evidence", result.evidence.empty() ? Json() : Json(result.evidence)},
            {"judge_cost_usd", result.judge_cost_usd},
            {"rerun_noise", rerun_json(result.rerun_noise)},
            {"prior", prior_json(result.prior)},
            {"warnings", result.estimate.warnings}};
  for (const ReferenceSummary& other : result.nearest) {
    json["nearest"].push_back({{"system", other.system.name}, {"score", other.score}});
  }
  for (const Outlook& outlook : result.outlook) json["outlook"].push_back(outlook_json(outlook));
  if (const auto& failed = result.with_unscored_failed)
    json["with_unscored_failed"] = interval_json(*failed);
  if (const auto& clear = result.without_unclear_failures) {
    json["without_unclear_failures"] = interval_json(*clear);
  }
  for (const auto& [name, tasks, tasks_run, estimate] : result.groups) {
    json["groups"].push_back(
        interval_json(estimate, {{"name", name}, {"tasks", tasks}, {"tasks_run", tasks_run}}));
  }
  for (const auto& [task, chance] : result.predictions) {
    json["predictions"].push_back({{"task", task}, {"chance", chance}});
  }
  add_floor_json(result.at_least, json);
  if (const auto& rates = result.pass_rates) {
    json["pass_at_k"] = interval_json(rates->any, {{"k", rates->k}});
    json["pass_hat_k"] = interval_json(rates->all, {{"k", rates->k}});
  }
  return json;
}

std::string estimate_text(const EstimateResult& result) {
  TextRows rows{{"Estimated score", score_with_interval(result.estimate)}};
  if (result.with_unscored_failed) {
    rows[0][1] += fmt::format(", with {} unscored", counted(std::ssize(result.rerun), "task"));
    rows.push_back({"If those failed", score_with_interval(*result.with_unscored_failed)});
  }
  if (result.at_least) rows.push_back({"Gate", floor_text(*result.at_least)});
  if (result.unclear_failures > 0) {
    rows.push_back(
        {"Unclear errors", counted(result.unclear_failures, "run") + " counted as failed"});
    if (result.without_unclear_failures) {
      rows.push_back({"Without them", score_with_interval(*result.without_unclear_failures)});
    }
  }
  if (const auto& rates = result.pass_rates) {
    rows.push_back({fmt::format("pass@{}", rates->k), score_with_interval(rates->any)});
    rows.push_back({fmt::format("pass^{}", rates->k), score_with_interval(rates->all)});
  }
  if (!result.nearest.empty()) {
    rows.push_back(
        {"Rank", fmt::format("about {} of {} ({} to {}){}", ordinal(result.rank), result.rank_of,
                             ordinal(result.rank_best), ordinal(result.rank_worst),
                             as_of(result.leaderboard_date))});
  }
  for (const ReferenceSummary& other : result.nearest) {
    rows.push_back({&other == result.nearest.data() ? "Nearest" : "",
                    fmt::format("{}   {}", percent(other.score), other.system.name)});
  }
  rows.push_back({"Based on", evidence_line(result)});
  if (!result.evidence.empty())
    rows.push_back({"", "besides pass or fail, the estimate weighs each run's " + result.evidence});
  if (result.judge_cost_usd > 0)
    rows.push_back(
        {"", dollars(result.judge_cost_usd) + " of the cost went on summaries and grades"});
  rows.push_back({"Reruns", rerun_text(result.rerun_noise, result.estimate.level)});
  if (result.guarantee) rows.push_back({"Guarantee", guarantee_text(result)});
  rows.append_range(prior_rows(result.prior));
  if (result.edition > 0)
    rows.push_back({"Calibration", fmt::format("{}@{}", result.benchmark, result.edition)});
  std::string label = "Next";
  for (const Outlook& outlook : result.outlook) {
    if (outlook.half_width >= result.estimate.half_width()) continue;
    rows.push_back({std::exchange(label, ""), outlook_line(outlook)});
  }
  return columns(rows) + breakdown_text(result);
}

std::string breakdown_text(const EstimateResult& result) {
  return groups_text(result) + predictions_text(result);
}

}  // namespace fewrun::report
