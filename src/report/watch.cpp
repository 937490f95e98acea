#include "report/watch.hpp"

#include <fmt/ranges.h>

#include <ranges>

#include "core/names.hpp"
#include "report/figures.hpp"
#include "report/markdown.hpp"

namespace fewrun::report {
namespace {

Json day_json(const WatchedDay& day) {
  Json json = interval_json(day.estimate, {{"verdict", day_verdict_name(day.verdict)}});
  json.update({{"system", day.name},
               {"date", day.date},
               {"baseline", day.baseline},
               {"accepted", day.is_accepted},
               {"tasks_run", day.tasks_run},
               {"runs", day.runs},
               {"tasks_total", day.tasks_total},
               {"spent_usd", or_null(day.spent_usd)},
               {"full_cost_usd", or_null(day.full_cost_usd)}});
  return json;
}

std::string flaky_line(std::span<const FlakyTask> flaky, std::string (*quote)(std::string_view)) {
  constexpr std::size_t most = 8;
  std::vector<std::string> shown;
  for (const FlakyTask& one : flaky | std::views::take(most)) shown.push_back(quote(one.task));
  return fmt::format("{}: {}{}", counted(std::ssize(flaky), "task"), fmt::join(shown, ", "),
                     flaky.size() > most ? fmt::format(" and {} more", flaky.size() - most) : "");
}

}  // namespace

Savings::Savings(std::span<const WatchedDay> days) {
  for (const WatchedDay& day : days) {
    runs += day.runs;
    full_runs += day.tasks_total;
    if (day.spent_usd && day.full_cost_usd)
      saved_usd = saved_usd.value_or(0) + *day.full_cost_usd - *day.spent_usd;
  }
}

std::string watch_answer(const WatchResult& result) {
  const WatchedDay& today = result.days.back();
  if (today.verdict == DayVerdict::first) return "first: later days are held against this one";
  if (result.is_open) {
    return fmt::format("steady, but unsure: a drop from {} is neither shown nor ruled out",
                       percent(today.baseline));
  }
  if (today.verdict == DayVerdict::steady) {
    return fmt::format(today.is_accepted
                           ? fmt::runtime("steady: {} is accepted as the baseline")
                           : fmt::runtime("steady: no sign of a change from the baseline of {}"),
                       percent(today.baseline));
  }
  const bool is_worse = today.verdict == DayVerdict::worse;
  if (result.slide_days > 0) {
    return fmt::format("{}: the last {} days together have {} from {}",
                       day_verdict_name(today.verdict), result.slide_days,
                       is_worse ? "slid" : "climbed", percent(today.baseline));
  }
  return fmt::format("{}: about {} points {} the earlier {}", day_verdict_name(today.verdict),
                     points(std::abs(today.estimate.score - today.baseline)),
                     is_worse ? "below" : "above", percent(today.baseline));
}

TextRows watch_facts(const WatchResult& result) {
  const WatchedDay& today = result.days.back();
  TextRows rows{{"Score", score_with_interval(today.estimate)},
                {"Based on", fmt::format("{} of {} tasks", today.tasks_run, today.tasks_total)}};
  if (today.runs > today.tasks_run) rows.back()[1] += fmt::format(" ({} runs)", today.runs);
  if (today.spent_usd) rows.back()[1] += ", " + dollars(*today.spent_usd);
  if (today.verdict == DayVerdict::steady && !today.is_accepted) {
    rows.push_back({"Could miss", result.could_miss
                                      ? fmt::format("a drop of up to about {:.0f} points",
                                                    std::max(100 * *result.could_miss, 1.0))
                                      : "a drop of any size"});
  }
  if (is_change(today.verdict))
    rows.push_back({"Baseline", today.is_accepted
                                    ? "is now today's level"
                                    : "stays as it is; if the change is meant, give --accept"});
  if (const Savings savings(result.days); result.days.size() > 1) {
    rows.push_back({"So far", fmt::format("{}, with {:.0f}% of the runs of full passes",
                                          counted(std::ssize(result.days), "day"),
                                          100.0 * savings.runs / savings.full_runs)});
    if (savings.saved_usd > 0.005)
      rows.back()[1] += fmt::format(", which saved about {}", dollars(*savings.saved_usd));
  }
  if (result.loop && result.loop->reason != live::StopReason::goal &&
      result.loop->reason != live::StopReason::no_tasks_left)
    rows.push_back({"Stopped", stop_text(result.loop->reason, result.loop->status, "")});
  return rows;
}

Json watch_json(const WatchResult& result) {
  Json json = day_json(result.days.back());
  json.update({{"level", result.days.back().estimate.level},
               {"margin", result.margin},
               {"could_miss", or_null(result.could_miss)},
               {"slide_days", result.slide_days},
               {"flaky", Json::array()},
               {"flips", flips_json(result.flips)},
               {"findings", findings_json(result.findings)},
               {"saved_usd", or_null(Savings(result.days).saved_usd)}});
  for (const FlakyTask& one : result.flaky) json["flaky"].push_back(one.task);
  for (const WatchedDay& day : result.days) json["days"].push_back(day_json(day));
  if (result.loop) json.update(loop_json(result.loop->reason, result.loop->status));
  json["warnings"] = result.warnings;
  return json;
}

std::string watch_text(const WatchResult& result) {
  TextRows rows{{"Verdict", watch_answer(result)}};
  rows.append_range(watch_facts(result));
  if (!result.flaky.empty())
    rows.push_back(
        {"Flaky", flaky_line(result.flaky, [](std::string_view id) { return std::string(id); })});
  return columns(rows) + findings_text(first_findings(result.findings), watch_sides) +
         flips_text(result.flips, watch_sides);
}

std::string watch_markdown(const WatchResult& result) {
  TextRows rows{{"", ""}};
  rows.append_range(watch_facts(result));
  if (!result.flaky.empty()) rows.push_back({"Flaky", flaky_line(result.flaky, markdown_code)});
  return fmt::format("### {}, {}\n\n{}{}{}{}", markdown_code(result.days.back().name),
                     watch_answer(result), markdown_table(rows),
                     findings_markdown(first_findings(result.findings), watch_sides),
                     markdown_warnings(result.warnings), flips_markdown(result.flips, watch_sides));
}

}  // namespace fewrun::report
