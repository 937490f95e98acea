#include "files/tables/rows.hpp"

#include <algorithm>
#include <utility>

#include "core/names.hpp"
#include "fewrun/error.hpp"
#include "files/tables/cells.hpp"

namespace fewrun {
namespace {

/// Whether scores are out of 1 or of 100 is judged on this many rows, so that the rest can stream.
constexpr std::size_t rows_for_scale = 2000;

constexpr std::string_view scale_advice =
    "Give scores from 0 to 1; if they are out of 100, head the column score_percent or write % "
    "after each";

std::string optional_name_cell(std::string_view cell) {
  return is_absent_cell(cell) ? "" : name_cell(cell);
}

/// With no system column, the harness and the model together are the system.
std::string row_system(const Row& row) {
  if (!row[Field::system].empty()) return name_cell(row[Field::system]);
  const std::string harness = optional_name_cell(row[Field::harness]);
  const std::string model = optional_name_cell(row[Field::model]);
  return agent_system_name(harness, model);
}

std::string row_trial(std::string_view cell) {
  if (is_absent_cell(cell)) return "";
  // pandas writes 1 as "1.0" in a column that has gaps.
  if (cell.ends_with(".0")) cell.remove_suffix(2);
  return name_cell(cell);
}

bool states_error(std::string_view cell) {
  if (is_absent_cell(cell)) return false;
  const std::optional<ScoreCell> flag = score_cell(cell);
  return !flag || flag->value != 0 || flag->fault != Fault::none;
}

/// Sets the score and the fault. An error with no score beside it means that nothing was graded; a
/// score beside an error counts.
void grade_run(Run& run, const Row& row, const std::optional<ScoreCell>& score) {
  run.fault = fault_cell(row[Field::fault]);
  if (states_error(row[Field::error])) run.fault_detail = row[Field::error];
  if (score) run.score = score->value;
  if (run.fault == Fault::none && score && score->fault != Fault::none) {
    run.fault = score->fault;
    if (run.fault_detail.empty()) run.fault_detail = row[Field::score];
  }
  if (run.fault == Fault::none && !score && !run.fault_detail.empty()) {
    run.fault = Fault::infrastructure;
  }
  if (run.fault == Fault::infrastructure && run.score > 0) run.fault = Fault::none;
  if (run.fault == Fault::infrastructure) run.score.reset();
  if (run.fault == Fault::agent || run.fault == Fault::unknown) run.score = run.score.value_or(0);
}

}  // namespace

void RowReader::add(const Row& row, long line) {
  try {
    if (options_.kind == TableKind::runs) read_run(row, line);
    if (options_.kind == TableKind::systems) read_system(row, line);
    if (options_.kind == TableKind::tasks) read_task(row);
  } catch (const Error& error) {
    fail("{}, {} {}: {}", file_.name(), options_.row_noun, line, error.what());
  }
  if (buffered_.size() >= rows_for_scale) decide_scale();
  if (scale_ != Scale::undecided) emit_buffered();
}

/// Whether the row is one of units, comments or totals, as found in tables that people have edited.
bool RowReader::is_non_run_row(const Row& row, long line) {
  const std::string_view task = row[Field::task];
  const bool has_system = !row[Field::system].empty() || !row[Field::model].empty();
  if (!task.empty() && has_system) return false;
  std::string_view label = task.empty() ? row[Field::system] : task;
  if (label.empty()) label = row[Field::model];
  // A task may well be called "mean" or "to_pct".
  const bool may_be_total = task.empty() || (task != "mean" && !task.ends_with("pct"));
  if (may_be_total && names_aggregate(label)) {
    records_.warn(fmt::format("{}, {} {}: the row {} is not a run, and was left out", file_.name(),
                              options_.row_noun, line, shown_cell(label)));
    return true;
  }
  if (!task.empty()) return false;
  if (score_cell(row[Field::score])) fail("there is a score but no task");
  return true;
}

void RowReader::read_run(const Row& row, long line) {
  if (is_non_run_row(row, line)) return;
  std::optional<ScoreCell> score = score_cell(row[Field::score]);
  if (!score && !is_absent_cell(row[Field::score])) {
    fail(
        "{} is not a score. Give a number, true or false, pass or fail, or nothing for a task "
        "that was not run",
        shown_cell(row[Field::score]));
  }
  Run run{.system = row_system(row),
          .task = name_cell(row[Field::task]),
          .trial = row_trial(row[Field::trial]),
          .benchmark = optional_name_cell(row[Field::benchmark]),
          .benchmark_version = optional_name_cell(row[Field::version]),
          .cost_usd = cost_cell(row[Field::cost], options_.decimal_comma)};
  if (run.cost_usd && options_.cents) *run.cost_usd /= 100;
  if (run.system.empty() && options_.names_system) fail("the system is empty");
  grade_run(run, row, score);
  ++rows_;
  if (!run.score && run.fault == Fault::none) {
    if (unscored_++ == 0) first_unscored_line_ = line;
    return;
  }
  update_system(run.system, row, line);
  note_category(run, row[Field::category], line);
  buffered_.emplace_back(std::move(run), !score || score->scaled, line);
}

/// A column that gives one task two categories describes something else, such as kinds of failure.
void RowReader::note_category(const Run& run, std::string_view cell, long line) {
  if (cell.empty() || !categories_are_of_tasks_) return;
  const std::string category = optional_name_cell(cell);
  if (category.empty()) return;
  const std::string& first =
      categories_.try_emplace({run.benchmark, run.task}, category).first->second;
  if (first == category || folded_name(first) == folded_name(category)) return;
  records_.warn(fmt::format(
      "{}, {} {}: the task {} has the categories {} and {}, so that column was left out",
      file_.name(), options_.row_noun, line, shown_cell(run.task), shown_cell(first),
      shown_cell(category)));
  categories_are_of_tasks_ = false;
  categories_.clear();
}

/// In a table of runs, a bad date only causes a warning, since it is no reason to refuse the
/// scores. In a table of systems it is an error.
std::string RowReader::read_date(std::string_view cell, long line) {
  const auto date = date_cell(cell);
  if (date) return *date;
  if (options_.kind != TableKind::runs) fail("{}", date.error());
  if (!std::exchange(warned_of_date_, true)) {
    records_.warn(fmt::format("{}, {} {}: {}. Such dates were left out", file_.name(),
                              options_.row_noun, line, date.error()));
  }
  return "";
}

void RowReader::update_system(const std::string& name, const Row& row, long line) {
  constexpr std::array<std::pair<Field, std::string SystemInfo::*>, 4> members{
      {{Field::model, &SystemInfo::model},
       {Field::family, &SystemInfo::family},
       {Field::harness, &SystemInfo::harness},
       {Field::date, &SystemInfo::date}}};
  for (const auto& [field, member] : members) {
    if (row[field].empty()) continue;
    std::string value =
        field == Field::date ? read_date(row[field], line) : optional_name_cell(row[field]);
    std::string& known = systems_[name].*member;
    // Where rows disagree, the value that sorts first is kept, so that row order does not matter.
    if (known.empty() || (!value.empty() && value < known)) known = std::move(value);
  }
}

void RowReader::read_system(const Row& row, long line) {
  const std::string name = row_system(row);
  if (name.empty()) return;
  ++rows_;
  systems_.try_emplace(name);
  update_system(name, row, line);
}

void RowReader::read_task(const Row& row) {
  if (row[Field::task].empty()) {
    if (!row[Field::text].empty()) fail("there is a text but no task");
    return;
  }
  ++rows_;
  TaskInfo task{.id = name_cell(row[Field::task]),
                .text = std::string(row[Field::text]),
                .position = position_cell(row[Field::position]),
                .category = optional_name_cell(row[Field::category])};
  records_.pending<ListedTasks>().ids.push_back(task.id);
  records_.add_task(optional_name_cell(row[Field::benchmark]), std::move(task));
}

/// Bare numbers are out of 100 if some exceed 10 and at least three quarters of the positive ones
/// exceed 1. Otherwise they are out of 1, and `emit` refuses those above 1, such as ratings out of
/// 5 or one stray 50.
void RowReader::decide_scale() {
  if (scale_ != Scale::undecided) return;
  Magnitudes all;
  double largest = 0;
  for (const BufferedRun& buffered : buffered_) {
    const double value = buffered.scaled ? 0 : buffered.run.score.value_or(0);
    if (value > 0) ++(value > 1 ? all.above_one : all.up_to_one);
    largest = std::max(largest, value);
  }
  if (largest > 0) {
    const bool percent = largest > 10 && all.above_one >= 3 * all.up_to_one;
    scale_ = percent ? Scale::percent : Scale::fraction;
  }
  emit_buffered();
}

void RowReader::emit_buffered() {
  for (BufferedRun& buffered : buffered_) emit(std::move(buffered));
  buffered_.clear();
}

void RowReader::emit(BufferedRun&& buffered) {
  std::optional<double>& score = buffered.run.score;
  const bool out_of_100 = !buffered.scaled && scale_ == Scale::percent;
  if (score && (*score < 0 || *score > (out_of_100 ? 100 : 1) + 1e-9)) refuse_scale(buffered);
  if (out_of_100 && score > 0) {
    Magnitudes& counts = magnitudes_[buffered.run.system];
    ++(score > 1 ? counts.above_one : counts.up_to_one);
  }
  if (score) score = std::min(out_of_100 ? *score / 100 : *score, 1.0);
  records_.add_run(std::move(buffered.run));
}

void RowReader::refuse_scale(const BufferedRun& buffered) const {
  const double value = *buffered.run.score * (buffered.scaled ? 100 : 1);
  fail("{}, {} {}: the score {:g}{} for {} is out of range. {}", file_.name(), options_.row_noun,
       buffered.line, value, buffered.scaled ? "%" : "", shown_cell(buffered.run.task),
       scale_advice);
}

long RowReader::finish() {
  decide_scale();
  if (scale_ == Scale::percent && !options_.percent) {
    for (const auto& [system, counts] : magnitudes_) {
      if (counts.above_one > 0) continue;
      fail("{}: the scores of {} go up to 1 and others up to 100. {}", file_.name(),
           shown_cell(system), scale_advice);
    }
    records_.warn(
        fmt::format("{}: scores above 1 were found, so all are read as out of 100", file_.name()));
  }
  if (rows_ > 0 && options_.kind == TableKind::runs && !options_.score_warning.empty()) {
    records_.warn(fmt::format("{}: {}", file_.name(), options_.score_warning));
  }
  if (unscored_ > 0 && !options_.sparse) {
    records_.warn(fmt::format("{}: {} with no score, the first at {} {}: not run, and not failed",
                              file_.name(), counted(unscored_, "row"), options_.row_noun,
                              first_unscored_line_));
  }
  for (auto& [key, category] : categories_) {
    records_.add_task(key.first, {.id = key.second, .category = std::move(category)});
  }
  for (auto& [name, system] : systems_) {
    system.name = name;
    if (options_.kind == TableKind::systems) {
      records_.list_system(std::move(system));
    } else {
      records_.add_system(std::move(system));
    }
  }
  return rows_;
}

}  // namespace fewrun
