#include "fewrun/runs.hpp"

#include <algorithm>
#include <utility>

#include "fewrun/error.hpp"

namespace fewrun {

void OutcomeMatrix::add_system(std::vector<Outcome> outcomes) {
  for (const Outcome& outcome : outcomes) {
    if (outcome.task < 0 || outcome.task >= tasks_) {
      fail("system {}: task index {} is outside 0 to {}", systems(), outcome.task, tasks_ - 1);
    }
    if (!(outcome.score >= 0 && outcome.score <= 1)) {
      fail("system {}, task {}: score {} is outside 0 to 1", systems(), outcome.task,
           outcome.score);
    }
  }
  std::ranges::stable_sort(outcomes, {}, &Outcome::task);
  outcomes.shrink_to_fit();
  int& tasks_run = tasks_run_.emplace_back(0);
  for (std::size_t at = 0; at < outcomes.size(); ++at) {
    if (at == 0 || outcomes[at].task != outcomes[at - 1].task) ++tasks_run;
  }
  rows_.push_back(std::move(outcomes));
}

std::size_t OutcomeMatrix::runs() const {
  std::size_t count = 0;
  for (const auto& row : rows_) count += row.size();
  return count;
}

std::span<const Outcome> OutcomeMatrix::trials(int system, int task) const {
  const std::vector<Outcome>& row = rows_[system];
  // Fast path: if the system ran every task exactly once, task i is at index i.
  const bool in_place = task > 0 && task + 1 < std::ssize(row) && row[task].task == task &&
                        row[task - 1].task < task && row[task + 1].task > task;
  if (in_place) return {&row[task], 1};
  return std::ranges::equal_range(row, task, {}, &Outcome::task);
}

std::vector<Cell> OutcomeMatrix::cells(int system) const {
  std::vector<Cell> cells(tasks_run_[system]);
  if (cells.size() == rows_[system].size()) {
    std::ranges::transform(rows_[system], cells.begin(),
                           [](const Outcome& only) { return Cell{only.task, only.score, 1}; });
    return cells;
  }
  std::size_t count = 0;
  for (const Outcome& outcome : rows_[system]) {
    if (count == 0 || cells[count - 1].task != outcome.task) {
      cells[count++] = {outcome.task, outcome.score, 1};
    } else {
      cells[count - 1].mean += outcome.score;
      ++cells[count - 1].trials;
    }
  }

  for (Cell& cell : cells) cell.mean /= static_cast<float>(cell.trials);
  return cells;
}

std::optional<double> OutcomeMatrix::mean_score(int system) const {
  const std::vector<Cell> row = cells(system);
  if (row.empty()) return std::nullopt;
  double total = 0;
  for (const Cell& cell : row) total += cell.mean;
  return total / static_cast<double>(row.size());
}

OutcomeMatrix OutcomeMatrix::select(std::span<const int> systems) const {
  OutcomeMatrix selected(tasks_);
  for (const int system : systems) {
    selected.rows_.push_back(rows_[system]);
    selected.tasks_run_.push_back(tasks_run_[system]);
  }
  return selected;
}

}  // namespace fewrun
