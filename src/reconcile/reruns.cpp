#include "reconcile/reruns.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>
#include <utility>

#include "core/names.hpp"
#include "fewrun/error.hpp"
#include "reconcile/copies.hpp"

namespace fewrun {
namespace {

/// Whether the mean scores differ by at least three standard errors, in a paired test on the tasks
/// that both sides ran.
bool scores_differ(const BatchRows& first, const BatchRows& second) {
  const auto mean_on = [](const BatchRows& rows, int task) {
    const auto cell = std::ranges::equal_range(rows, task, {}, task_of_row);
    double sum = 0;
    for (const RunRow* row : cell) sum += row->score;
    return cell.empty() ? not_stated : sum / std::ssize(cell);
  };
  double total_difference = 0;
  double variance = 0;
  for (int task = -1; const RunRow* row : first) {
    if (std::exchange(task, row->task) == row->task) continue;
    const double difference = mean_on(first, task) - mean_on(second, task);
    if (std::isnan(difference)) continue;
    total_difference += difference;
    variance += difference * difference;
  }
  return variance > 0 && total_difference * total_difference >= 9 * variance;
}

}  // namespace

RerunChecks::RerunChecks(const ParsedRecords& parsed) {
  for (const ParsedBatch& batch : parsed.batches) {
    if (!batch.presumed_from.empty()) presumed_.try_emplace(batch.number, &batch);
  }
}

void RerunChecks::check(const RunTable& table, const EntryKey& key, Entry& entry) {
  if (!repeats_a_task(entry)) return;
  check_unlabelled_repeats(table, key, entry);
  check_consistency(table, entry);
}

bool RerunChecks::are_listed_together(int first_batch, int second_batch) const {
  const auto listed_in = [&](int batch) {
    const Origin* origin = presumed_.contains(batch) ? presumed_.at(batch)->origin.get() : nullptr;
    return origin != nullptr && origin->path == origin->root
               ? std::optional(origin->path.parent_path())
               : std::nullopt;
  };
  return listed_in(first_batch) && listed_in(first_batch) == listed_in(second_batch);
}

void RerunChecks::refuse_if_presumed(const RunTable& table, int first_batch, int second_batch,
                                     std::string_view evidence) const {
  if (!presumed_.contains(first_batch) && !presumed_.contains(second_batch)) return;
  std::set<std::string> names;
  for (const auto& [number, batch] : presumed_) names.insert(batch->presumed_from);
  fail(
      "{} and {} {}, so the results seem to hold several systems{}. Pick one by its file's or "
      "folder's name with {}, or give {} if they are reruns of one",
      table.batches[first_batch].file, table.batches[second_batch].file, evidence,
      names.size() > 1 ? fmt::format(" ({})", abbreviated_list(names)) : "", option_name("system"),
      option_name("same_system"));
}

void RerunChecks::check_unlabelled_repeats(const RunTable& table, const EntryKey& key,
                                           const Entry& entry) {
  std::vector<const RunRow*> rows;
  for (const RunRow& row : entry.rows) {
    if (row.batch != 0 && !std::isnan(row.score)) rows.push_back(&row);
  }
  std::ranges::sort(rows, {},
                    [](auto* row) { return std::tuple(row->task, row->trial, row->batch); });
  int counted_task = -1;
  for (std::size_t next = 1; next < rows.size(); ++next) {
    const RunRow& first = *rows[next - 1];
    const RunRow& second = *rows[next];
    if (first.task != second.task || !may_be_one_trial(first, second)) continue;
    if (first.batch != second.batch && !are_listed_together(first.batch, second.batch))
      refuse_if_presumed(table, first.batch, second.batch, "ran the same tasks");
    if (std::exchange(counted_task, first.task) == first.task || unlabelled_repeats_.count++ > 0)
      continue;
    unlabelled_repeats_.example =
        table.tasks[first.task] + (key.system.empty() ? "" : " by " + key.system);
  }
}

void RerunChecks::check_consistency(const RunTable& table, Entry& entry) {
  const std::vector<BatchRows> batches = rows_by_batch(table, entry);
  const auto file = [&](const BatchRows& rows) { return table.batches[rows.front()->batch].file; };
  for (std::size_t later = 1; later < batches.size(); ++later) {
    if (!scores_differ(batches[later], batches.front())) continue;
    refuse_if_presumed(table, batches.front().front()->batch, batches[later].front()->batch,
                       "score too differently to be reruns");
    if (inconsistent_.count++ == 0)
      inconsistent_.example = fmt::format("{} and {}", file(batches.front()), file(batches[later]));
  }
  // Some harnesses write one file for each run, which is too little to test. So all the runs from
  // the bank are also compared with all the new ones.
  std::array<BatchRows, 2> stored_and_new;
  for (const BatchRows& rows : batches) {
    stored_and_new[table.batches[rows.front()->batch].path.empty() ? 0 : 1].append_range(rows);
  }
  if (stored_and_new[0].empty() || stored_and_new[1].empty()) return;
  for (BatchRows& rows : stored_and_new) std::ranges::sort(rows, {}, task_of_row);
  if (scores_differ(stored_and_new[0], stored_and_new[1]) && inconsistent_.count++ == 0) {
    inconsistent_.example =
        fmt::format("the bank's runs and those such as {}", file(stored_and_new[1]));
  }
}

std::vector<std::string> RerunChecks::warnings() const {
  std::vector<std::string> found;
  if (unlabelled_repeats_.count > 0) {
    found.push_back(fmt::format(
        "{} with several runs that no trial label tells apart (such as {}): they count as separate "
        "trials. If a column tells different systems apart, name it with --column system=HEADING",
        counted(unlabelled_repeats_.count, "task"), unlabelled_repeats_.example));
  }
  if (inconsistent_.count > 0) {
    found.push_back(fmt::format(
        "{} count as trials of one system, but score too differently for that; give different "
        "agents' results one at a time",
        inconsistent_.example));
  }
  return found;
}

}  // namespace fewrun
