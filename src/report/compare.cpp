#include "report/compare.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "core/names.hpp"
#include "report/figures.hpp"
#include "report/findings.hpp"
#include "report/live.hpp"
#include "report/markdown.hpp"

namespace fewrun::report {
namespace {

TextRows comparison_facts(const CompareResult& result, const SideNames& names) {
  const Judgement& judgement = result.judgement;
  const auto side_cell = [&](const Estimate& estimate, const Session& session) {
    const auto unscored = session.unscored_tasks().size();
    return fmt::format("{}   ({}) from {}{}", percent(estimate.score), points_range(estimate),
                       counted(session.tasks_run(), "task"),
                       unscored > 0 ? fmt::format(", with {} unscored", unscored) : "");
  };
  TextRows rows = answer_of(result).figures(
      names, {side_cell(judgement.a, result.a), side_cell(judgement.b, result.b)},
      std::ssize(result.a.calibration().tasks));
  rows.append_range(comparison_remarks(result, names));
  rows.append_range(answer_of(result).loop_rows());
  return rows;
}

/// Says where the difference comes from, if the shared tasks alone point the other way.
std::optional<std::string> unshared_remark(const CompareResult& result, const std::string& name) {
  const Judgement& judgement = result.judgement;
  const auto tasks = std::ssize(result.a.calibration().tasks);
  double shared = 0;
  for (const Flip& flip : result.flips)
    shared += (flip.scores[0] - flip.scores[1]) / static_cast<double>(tasks);
  if (judgement.tasks_paired == tasks || shared * judgement.difference >= 0) return std::nullopt;
  return fmt::format("{} is expected to {} {} points on the {} that only one or neither ran", name,
                     shared < 0 ? "gain" : "lose", points(std::abs(judgement.difference - shared)),
                     counted(tasks - judgement.tasks_paired, "task"));
}

std::string decision_cost_text(const DecisionCost& cost) {
  if (cost.more_tasks == 0) return "no task is left to run, but second trials would help";
  const std::string price = cost.cost_usd ? fmt::format(" ({})", dollars(*cost.cost_usd)) : "";
  if (cost.is_reachable)
    return fmt::format("about {}{}, if the difference is as estimated",
                       counted(cost.more_tasks, "more task"), price);
  return fmt::format("at this difference, even the other {}{} would probably not do",
                     counted(cost.more_tasks, "task"), price);
}

Json contender_json(const CompareResult& result, int side) {
  return interval_json(side == 0 ? result.judgement.a : result.judgement.b,
                       {{"system", result.names[side]},
                        {"tasks_run", (side == 0 ? result.a : result.b).tasks_run()},
                        {"cost_per_task_usd", or_null(result.costs.per_task_usd[side])}});
}

}  // namespace

ComparisonAnswer answer_of(const CompareResult& result) {
  return {result.judgement, result.level,
          result.margin,    result.no_worse_than,
          result.loop,      result.decision_cost && result.decision_cost->more_tasks == 0};
}

TextRows comparison_remarks(const CompareResult& result, const SideNames& names) {
  TextRows rows;
  if (const auto remark = unshared_remark(result, names[0]))
    rows.push_back({"Other tasks", *remark});
  if (const auto& [first, second] = result.costs.per_task_usd; first && second) {
    rows.push_back(
        {"Cost per task", fmt::format("{} against {}", dollars(*first), dollars(*second))});
    if (const auto& ratio = result.costs.ratio)
      rows.back()[1] += fmt::format("; {:.2f} times as much on shared tasks ({:.2f} to {:.2f})",
                                    ratio->score, ratio->low, ratio->high);
  }
  rows.push_back({"Reruns", rerun_text(result.a.rerun_noise(), result.level)});
  if (result.decision_cost)
    rows.push_back({"To decide", decision_cost_text(*result.decision_cost)});
  return rows;
}

Json reach_json(const Reach& reach) {
  return {
      {"tasks", reach.tasks}, {"cost_usd", or_null(reach.cost_usd)}, {"gap", or_null(reach.gap)}};
}

std::string reach_text(const Reach& reach) {
  return fmt::format("The limits allow {}{}, which {}.", counted(reach.tasks, "task"),
                     reach.cost_usd ? fmt::format(" (about {})", dollars(*reach.cost_usd)) : "",
                     reach.gap
                         ? fmt::format("can detect a gap of about {:.0f} points four times in five",
                                       std::max(100 * *reach.gap, 1.0))
                         : "cannot detect any gap");
}

Json compare_json(const CompareResult& result) {
  Json json = answer_of(result).json();
  json.update({{"benchmark", result.a.calibration().benchmark},
               {"edition", edition_json(result.a.calibration().edition)},
               {"tasks_total", result.a.calibration().tasks.size()},
               {"a", contender_json(result, 0)},
               {"b", contender_json(result, 1)},
               {"won", result.won},
               {"lost", result.lost},
               {"next_tasks", result.next_tasks},
               {"rerun_noise", rerun_json(result.a.rerun_noise())},
               {"guarantee", result.guarantee},
               {"findings", findings_json(result.findings)},
               {"flips", flips_json(result.flips)},
               {"warnings", result.warnings}});
  json["cost_ratio"] = or_null(result.costs.ratio.transform([](const Estimate& ratio) {
    return Json{{"ratio", ratio.score}, {"low", ratio.low}, {"high", ratio.high}};
  }));
  json["to_decide"] = or_null(result.decision_cost.transform([](const DecisionCost& cost) {
    return Json{{"reachable", cost.is_reachable},
                {"more_tasks", cost.more_tasks},
                {"cost_usd", or_null(cost.cost_usd)}};
  }));
  json["reach"] = or_null(result.reach.transform(reach_json));
  if (!result.loop) return json;
  json["history"] = Json::array();
  for (const CompareStep& step : result.history) {
    json["history"].emplace_back(judgement_json(step.judgement))["task"] = step.task;
  }
  return json;
}

std::string compare_text(const CompareResult& result) {
  TextRows rows = answer_of(result).rows(result.names);
  rows.append_range(comparison_facts(result, result.names));
  for (const std::string& task : result.next_tasks) {
    rows.push_back({&task == result.next_tasks.data() ? "Run next" : "", task});
  }
  return columns(rows) + findings_text(first_findings(result.findings), result.names) +
         flips_text(result.flips, result.names);
}

std::string compare_stop_text(const CompareResult& result) {
  return answer_of(result).stop_reason();
}

std::string compare_markdown(const CompareResult& result) {
  const SideNames names{markdown_code(result.names[0]), markdown_code(result.names[1])};
  TextRows rows{{"", ""}};
  rows.append_range(comparison_facts(result, names));
  return fmt::format("### {}: {}\n\n{}{}{}{}", markdown_code(result.a.calibration().name()),
                     answer_of(result).heading(names), markdown_table(rows),
                     findings_markdown(first_findings(result.findings), result.names),
                     markdown_warnings(result.warnings),
                     flips_markdown(result.flips, result.names));
}

std::string compare_line(const Judgement& latest, const live::LoopStatus& status) {
  if (latest.tasks_paired == 0) return "no result yet" + activity_text(status);
  return fmt::format("difference {} ({})   {}{}", signed_points(latest.difference),
                     signed_range(latest.low, latest.high), counted(latest.tasks_paired, "task"),
                     activity_text(status));
}

}  // namespace fewrun::report
