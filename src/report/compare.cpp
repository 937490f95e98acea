#include "fewrun/compare.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "core/names.hpp"
#include "fewrun/terminal.hpp"
#include "report/live.hpp"

namespace fewrun::report {
namespace {

constexpr int tasks_listed_in_markdown = 30;

std::string signed_points(double fraction) {
  return fraction == 0 ? "0" : fmt::format("{:+.1f}", 100 * fraction);
}

std::string verdict_sentence(const CompareResult& result) {
  switch (result.judgement.verdict) {
    case Verdict::better:
      return "A is better than B";
    case Verdict::worse:
      return "A is worse than B";
    case Verdict::equivalent:
      return fmt::format("A is equivalent to B, within {:g} points", 100 * result.margin);
    case Verdict::undecided:
      break;
  }
  const Judgement& judgement = result.judgement;
  if (judgement.low >= -result.margin && judgement.high <= result.margin) {
    return "undecided: probably equivalent, but not yet safely so";
  }
  if (judgement.low == 0 || judgement.high == 0) {
    return "undecided: two runs of one system could differ this much";
  }
  return "undecided";
}

TextRows comparison_facts(const CompareResult& result) {
  const Judgement& judgement = result.judgement;
  TextRows rows{
      {"A less B", fmt::format("{} points   ({:g}% interval {} to {})",
                               signed_points(judgement.difference), 100 * result.level,
                               signed_points(judgement.low), signed_points(judgement.high))},
      {"Chance A is ahead", percent(std::clamp(judgement.probability_better, 0.001, 0.999))},
      {"Based on",
       fmt::format("{} of {} tasks: A won {}, lost {} and tied {}", judgement.tasks_paired,
                   result.a.calibration().tasks.size(), judgement.wins, judgement.losses,
                   judgement.tasks_paired - judgement.wins - judgement.losses)}};
  if (result.a.with_unscored_failed() || result.b.with_unscored_failed()) {
    rows[0][1] += fmt::format(", with {} unscored for A and {} for B",
                              counted(std::ssize(result.a.unscored_tasks()), "task"),
                              result.b.unscored_tasks().size());
  }
  if (const auto& loop = result.loop) {
    if (loop->status.charged_usd > 0) rows.push_back({"Spent", dollars(loop->status.charged_usd)});
    rows.push_back({"Stopped", compare_stop_text(result)});
  }
  return rows;
}

/// A code span, in which links, mentions and HTML are plain text.
std::string markdown_code(std::string_view text) {
  std::string shown = printable(text);
  std::ranges::replace(shown, '\n', ' ');
  std::string fence = "`";
  while (shown.contains(fence)) fence += '`';
  return fmt::format("{0}{1}{2}{1}{0}", fence, fence.size() > 1 ? " " : "", shown);
}

std::string markdown_task_list(std::string_view title, const std::vector<std::string>& tasks) {
  if (tasks.empty()) return {};
  std::string text = fmt::format("\n<details><summary>{} on {}</summary>\n\n", title,
                                 counted(std::ssize(tasks), "task"));
  for (const std::string& task : tasks | std::views::take(tasks_listed_in_markdown)) {
    text += fmt::format("- {}\n", markdown_code(task));
  }
  if (const auto more = std::ssize(tasks) - tasks_listed_in_markdown; more > 0) {
    text += fmt::format("- and {} more\n", more);
  }
  return text + "\n</details>\n";
}

Json judgement_json(const Judgement& judgement) {
  return {{"verdict", verdict_name(judgement.verdict)},
          {"difference", judgement.difference},
          {"low", judgement.low},
          {"high", judgement.high},
          {"probability_better", judgement.probability_better}};
}

Json contender_json(const Session& session, double level) {
  const Estimate estimate = session.estimate(level);
  return {{"score", estimate.score},
          {"low", estimate.low},
          {"high", estimate.high},
          {"tasks_run", session.tasks_run()}};
}

}  // namespace

Json compare_json(const CompareResult& result) {
  Json json = judgement_json(result.judgement);
  json.update({{"benchmark", result.a.calibration().benchmark},
               {"level", result.level},
               {"margin", result.margin},
               {"tasks_run", result.judgement.tasks_paired},
               {"tasks_total", result.a.calibration().tasks.size()},
               {"a", contender_json(result.a, result.level)},
               {"b", contender_json(result.b, result.level)},
               {"won", result.won},
               {"lost", result.lost},
               {"next_tasks", result.next_tasks},
               {"warnings", result.warnings}});
  if (!result.loop) return json;
  json.update(loop_json(result.loop->reason, result.loop->status));
  json["history"] = Json::array();
  for (const CompareStep& step : result.history) {
    json["history"].emplace_back(judgement_json(step.judgement))["task"] = step.task;
  }
  return json;
}

std::string compare_text(const CompareResult& result) {
  TextRows rows{{"Verdict", verdict_sentence(result)}};
  rows.append_range(comparison_facts(result));
  for (const std::string& task : result.next_tasks) {
    rows.push_back({&task == result.next_tasks.data() ? "Run next" : "", task});
  }
  return columns(rows);
}

std::string compare_stop_text(const CompareResult& result) {
  if (!result.loop) return "";
  const bool withheld = result.judgement.verdict == Verdict::undecided;
  return stop_text(result.loop->reason, result.loop->status,
                   withheld ? "the verdict turns on tasks with no score" : "the verdict is safe");
}

std::string compare_markdown(const CompareResult& result) {
  std::string text =
      fmt::format("### {}: {}\n\n| | |\n|---|---|\n",
                  markdown_code(result.a.calibration().benchmark), verdict_sentence(result));
  for (const std::vector<std::string>& row : comparison_facts(result)) {
    text += fmt::format("| {} | {} |\n", row[0], row[1]);
  }
  for (const std::string& warning : result.warnings) {
    text += fmt::format("\nWarning: {}\n", markdown_code(warning));
  }
  return text + markdown_task_list("A did worse", result.lost) +
         markdown_task_list("A did better", result.won);
}

std::string compare_line(const Judgement& latest, const live::LoopStatus& status) {
  if (latest.tasks_paired == 0) return "no result yet" + activity_text(status);
  return fmt::format("A less B {} ({} to {})   {}{}", signed_points(latest.difference),
                     signed_points(latest.low), signed_points(latest.high),
                     counted(latest.tasks_paired, "task"), activity_text(status));
}

}  // namespace fewrun::report
