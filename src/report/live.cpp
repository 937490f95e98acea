#include "report/live.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "core/names.hpp"
#include "estimation/run_checks.hpp"
#include "fewrun/estimate.hpp"
#include "fewrun/terminal.hpp"
#include "report/figures.hpp"

namespace fewrun::report {
namespace {

constexpr std::string_view erase_line = "\r\x1b[K";

/// Unlike fmt::print it cannot throw: a log that has filled its disk must not end the run.
void put_on_stderr(const std::string& text) { std::fputs(text.c_str(), stderr); }

}  // namespace

Json loop_json(live::StopReason reason, const live::LoopStatus& status) {
  return {{"stopped", live::stop_reason_name(reason)},
          {"charged_usd", status.charged_usd},
          {"broken_runs", status.broken},
          {"reused_runs", status.reused}};
}

Json history_json(std::span<const RunStep> history) {
  Json steps = Json::array();
  for (const RunStep& step : history) {
    steps.push_back(
        interval_json(step.estimate, {{"task", step.task}, {"task_score", step.task_score}}));
    steps.back()["spent_usd"] = or_null(step.spent_usd);
    if (!step.benchmark.empty()) steps.back()["benchmark"] = step.benchmark;
  }
  return steps;
}

Json run_json(const RunResult& result) {
  Json json = estimate_json(result.estimate);
  json.update(loop_json(result.reason, result.status));
  json.update({{"out", result.folder.string()}, {"history", history_json(result.history)}});
  return json;
}

std::string stop_text(live::StopReason reason, const live::LoopStatus& status,
                      std::string_view goal) {
  std::string text;
  switch (reason) {
    case live::StopReason::goal:
      text = goal;
      break;
    case live::StopReason::budget:
      text = fmt::format("the budget covers no more ({} charged)", dollars(status.charged_usd));
      break;
    case live::StopReason::max_tasks:
      text = "--max-tasks was reached";
      break;
    case live::StopReason::max_runs:
      text = "--max-runs was reached";
      break;
    case live::StopReason::no_tasks_left:
      text = "no task is left";
      break;
    case live::StopReason::unscored:
      text = "too many tasks have no score for the interval to get narrow enough";
      break;
    case live::StopReason::interrupted:
      text = "interrupted; the same command resumes";
      break;
  }
  if (status.reused > 0) text += fmt::format("; {} reused", counted(status.reused, "earlier run"));
  if (status.broken > 0) text += "; " + counted(status.broken, "infrastructure error");
  return text;
}

std::string_view run_goal_text(const std::optional<FloorGate>& gate,
                               std::span<const Session> sessions) {
  if (std::ranges::all_of(sessions,
                          [](const Session& one) { return nothing_passed(one).has_value(); }))
    return "nothing passes, so the set-up may be broken";
  if (gate && !gate->withheld.empty()) return "the folder's runs leave nothing more to ask";
  return gate && gate->result != GateResult::undecided ? "the gate is decided"
                                                       : "the interval is narrow enough";
}

std::string run_stop_text(const RunResult& result) {
  return stop_text(result.reason, result.status,
                   run_goal_text(result.estimate.at_least, {&result.session, 1}));
}

std::string run_text(const RunResult& result) {
  // The first cell is as wide as the estimate's widest label, so that the rows line up.
  return estimate_text(result.estimate) +
         columns({{"Stopped        ", run_stop_text(result)},
                  {"Results", (result.folder / "results.csv").string()}});
}

std::string activity_text(const live::LoopStatus& status) {
  std::string text;
  if (status.charged_usd > 0) text += "   " + dollars(status.charged_usd);
  if (status.running > 0) text += fmt::format("   {} running", status.running);
  if (status.broken > 0) text += "   " + counted(status.broken, "error");
  return text;
}

std::string run_line(const RunStep* latest, const live::LoopStatus& status) {
  if (latest == nullptr) return "no result yet" + activity_text(status);
  return fmt::format("{} ({} to {})   {}{}", percent(latest->estimate.score),
                     points(latest->estimate.low), points(latest->estimate.high),
                     counted(latest->tasks_run, "task"), activity_text(status));
}

LiveLine::LiveLine() : on_terminal_(isatty(STDERR_FILENO) != 0) {}

LiveLine::~LiveLine() {
  if (on_terminal_) put_on_stderr(std::string(erase_line));
}

void LiveLine::show(const std::string& line, int results) {
  if (on_terminal_) {
    put_on_stderr(std::string(erase_line) + line);
  } else if (results != results_) {
    put_on_stderr(line + "\n");
  }
  results_ = results;
}

void LiveLine::note(std::string_view message) {
  put_on_stderr(fmt::format("{}{}\n", on_terminal_ ? erase_line : "", printable(message)));
}

}  // namespace fewrun::report
