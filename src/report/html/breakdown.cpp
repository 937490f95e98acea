#include "report/html/breakdown.hpp"

#include <algorithm>
#include <map>

#include "core/names.hpp"
#include "report/html/standings.hpp"

namespace fewrun::report {
namespace {

PageColumn subject_column(std::span<const Subject> subjects, std::size_t at, const char* alone,
                          const char* kind) {
  constexpr std::size_t most_on_phone = 2;
  return {subjects.size() == 1 ? alone : subjects[at].name, kind, at < most_on_phone};
}

std::string score_and_range(const Estimate& estimate) {
  std::string score = fmt::format("{:.0f}%", 100 * estimate.score);
  if (estimate.low == estimate.high) return score;
  return fmt::format("{} ({:.0f}–{:.0f})", score, 100 * estimate.low, 100 * estimate.high);
}

/// One subject's runs of one task.
struct TaskRuns {
  double total = 0;
  int scored = 0;
  bool broken = false;
  std::optional<double> cost_usd;

  [[nodiscard]] std::string result() const {
    if (scored == 0) return broken ? "broken" : "";
    if (scored == 1) return outcome_word(total);
    return fmt::format("{:.3g} of {}", total, scored);
  }
};

}  // namespace

void add_summaries(Page& page, std::span<const RunSummary> summaries) {
  if (summaries.empty()) return;
  page.section("Summaries and grades",
               fmt::format("Model-labelled, by {}.", summaries.front().summarizer));
  for (const RunSummary& one : summaries) {
    const std::string skill =
        one.grades.contains("skill") ? fmt::format(": skill {:g}", one.grades.at("skill")) : "";
    page.folded(
        fmt::format("{}{}{}{}", one.system, one.system.empty() ? "" : " on ", one.task, skill),
        [&] {
          for (const auto& [name, words] : one.fields) {
            page.note(fmt::format(
                "{}{}: {}", name,
                one.grades.contains(name) ? fmt::format(" (grade {:g})", one.grades.at(name)) : "",
                words));
          }
        });
  }
}

std::string outcome_word(double score) {
  if (score == 1) return "passed";
  return score == 0 ? "failed" : fmt::format("scored {:.2f}", score);
}

void add_group_scores(Page& page, std::span<const Subject> subjects, double level) {
  if (!subjects.front().session->has_groups()) return;
  const bool is_alone = subjects.size() == 1;
  PageTable table{
      .columns = {{"Group", "name"}, {is_alone ? "Tasks run" : "Tasks", "number", is_alone}},
      .shown = 12};
  if (is_alone) table.columns.push_back({interval_title(level), "number", false});
  for (std::size_t at = 0; at < subjects.size(); ++at) {
    table.columns.push_back(subject_column(subjects, at, "Score", is_alone ? "share" : "number"));
    std::vector<GroupEstimate> groups = subjects[at].session->estimate_groups(level);
    std::ranges::stable_sort(groups, std::greater(), &GroupEstimate::tasks);
    for (std::size_t row = 0; const auto& [name, tasks, tasks_run, estimate] : groups) {
      if (is_alone) {
        table.rows.push_back({name, fmt::format("{} of {}", tasks_run, tasks),
                              percent_range(estimate), percent(estimate.score)});
        continue;
      }
      if (at == 0) table.rows.push_back({name, std::to_string(tasks)});
      table.rows[row++].push_back(score_and_range(estimate));
    }
  }
  page.section(
      "Scores by group",
      fmt::format(
          "The largest groups come first. One with few runs is estimated mostly from the others.{}",
          is_alone
              ? ""
              : " Each column rests on that system's own runs, with its interval in brackets."));
  page.table(table);
}

void add_tasks_run(Page& page, std::span<const Subject> subjects) {
  const Calibration& calibration = subjects.front().session->calibration();
  std::map<int, std::vector<TaskRuns>> by_task;
  bool has_costs = false;
  for (std::size_t at = 0; at < subjects.size(); ++at) {
    for (const Run& run : subjects[at].session->runs()) {
      TaskRuns& runs =
          by_task.try_emplace(calibration.task_index(run.task), subjects.size()).first->second[at];
      runs.total += run.score.value_or(0);
      runs.scored += run.score ? 1 : 0;
      runs.broken |= run.fault == Fault::infrastructure;
      if (run.cost_usd) runs.cost_usd = runs.cost_usd.value_or(0) + *run.cost_usd;
      has_costs |= run.cost_usd && subjects.size() == 1;
    }
  }
  if (by_task.empty()) return;
  PageTable table{.columns = {{"Task", "name"}}};
  for (std::size_t at = 0; at < subjects.size(); ++at)
    table.columns.push_back(subject_column(subjects, at, "Result", "number"));
  if (has_costs) table.columns.push_back({"Cost", "number", false});
  table.columns.push_back({"Earlier systems' score", "number", subjects.size() == 1});
  for (const auto& [task, runs] : by_task) {
    std::vector<std::string>& row = table.rows.emplace_back(1, calibration.tasks[task].id);
    for (const TaskRuns& own : runs) row.push_back(own.result());
    if (has_costs) row.push_back(runs.front().cost_usd.transform(dollars).value_or(""));
    row.push_back(calibration.tasks[task].pass_rate.transform(percent).value_or(""));
  }
  page.section("Every task run",
               fmt::format("{} of {}, with the mean score of the earlier systems on each.",
                           by_task.size(), counted(std::ssize(calibration.tasks), "task")));
  page.table(table);
}

}  // namespace fewrun::report
