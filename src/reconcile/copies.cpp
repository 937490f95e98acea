#include "reconcile/copies.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <span>
#include <tuple>
#include <utility>

#include "harnesses/swe_bench_gradings.hpp"

namespace fewrun {
namespace {

/// A batch's rows, sorted by task and trial.
using BatchRows = std::vector<RunRow*>;
using RowPairs = std::vector<std::pair<RunRow*, RunRow*>>;

/// A duplicate row gets this task number until `drop_copies` erases it.
constexpr int dropped_task = -1;

int task_of_row(const RunRow* row) { return row->task; }

bool same_label(const RunRow& first, const RunRow& second) {
  return first.trial != 0 && first.trial == second.trial;
}

bool may_be_one_trial(const RunRow& first, const RunRow& second) {
  return first.trial == 0 || second.trial == 0 || first.trial == second.trial;
}

/// Whether the row's result is a placeholder that a regrading or a rerun may replace: a SWE-bench
/// grading error, an empty patch, or a score given to a run that the infrastructure broke.
bool is_provisional(const RunTable& table, const RunRow& row) {
  const RunDetail& detail = table.detail(row);
  return detail.fault_detail == harnesses::grading_error_detail ||
         detail.fault_detail == harnesses::empty_patch_detail ||
         (detail.fault == Fault::infrastructure && !std::isnan(row.score));
}

/// Whether two rows could record the same run. Scores and costs are compared with a tolerance,
/// since files round differently. A row without a score agrees with a scored row of the same trial
/// label, since a retry reuses the label of the run that broke.
bool rows_agree(const RunTable& table, const RunRow& first, const RunRow& second) {
  if (is_provisional(table, first) || is_provisional(table, second)) return true;
  if (std::isnan(first.score) != std::isnan(second.score)) return same_label(first, second);
  return !(std::abs(first.score - second.score) > 1e-6) &&
         !(std::abs(first.cost_usd - second.cost_usd) > 1e-6 + 1e-3 * first.cost_usd);
}

/// Whether `row` has a real result where `other` has none, or only a provisional one.
bool supersedes(const RunTable& table, const RunRow& row, const RunRow& other) {
  if (std::isnan(row.score)) return false;
  if (std::isnan(other.score)) return true;
  // If a run's trace showed that its 0 was an infrastructure error, reading the same 0 again must
  // not turn the run back into a failure.
  const bool is_voided = table.detail(other).fault == Fault::infrastructure;
  return is_provisional(table, other) && !is_provisional(table, row) &&
         !(is_voided && row.score == 0);
}

/// Matches each of one task's `copies` to an original that agrees with it, and appends the pairs.
/// Returns false on a conflict: two unmatched rows that could be the same trial, but disagree.
bool pair_cell(const RunTable& table, std::span<RunRow* const> copies,
               std::span<RunRow* const> originals, RowPairs& pairs) {
  std::vector<RunRow*> unpaired(originals.rbegin(), originals.rend());
  std::vector<RunRow*> unmatched;
  for (RunRow* copy : copies) {
    const auto found = std::find_if(unpaired.rbegin(), unpaired.rend(), [&](const RunRow* row) {
      return may_be_one_trial(*copy, *row) && rows_agree(table, *copy, *row);
    });
    if (found == unpaired.rend()) {
      unmatched.push_back(copy);
      continue;
    }
    pairs.emplace_back(copy, *found);
    unpaired.erase(std::next(found).base());
  }
  return std::ranges::find_first_of(unmatched, unpaired, [](const RunRow* copy, const RunRow* row) {
           return may_be_one_trial(*copy, *row);
         }) == unmatched.end();
}

/// Returns each row of `later` that duplicates a row of `earlier`, paired with that row. Returns
/// nothing if `later` is a rerun and not a copy.
RowPairs repeated_rows(const RunTable& table, const BatchRows& later, const BatchRows& earlier) {
  RowPairs pairs;
  for (auto next = later.begin(); next != later.end();) {
    const int task = (*next)->task;
    const auto end = std::find_if(next, later.end(), [&](auto* row) { return row->task != task; });
    if (!pair_cell(table, {next, end}, std::ranges::equal_range(earlier, task, {}, task_of_row),
                   pairs)) {
      return {};
    }
    next = end;
  }
  const bool labelled = std::ranges::all_of(
      pairs, [](const auto& pair) { return same_label(*pair.first, *pair.second); });
  return labelled || pairs.size() == later.size() ? pairs : RowPairs();
}

/// Finds duplicates within one file: rows with the same task and trial label. If any two such rows
/// disagree, the file's labels do not identify trials, and nothing is returned.
RowPairs duplicates_within_batch(const RunTable& table, const BatchRows& rows) {
  RowPairs pairs;
  RunRow* original = nullptr;
  for (RunRow* row : rows) {
    if (original == nullptr || row->task != original->task || !same_label(*row, *original)) {
      original = row;
    } else if (rows_agree(table, *row, *original)) {
      pairs.emplace_back(row, original);
    } else {
      return {};
    }
  }
  return pairs;
}

/// Updates `original` with what only `copy` has: a better result, or a fault, trace, cost or label.
void merge_copy(RunTable& table, const RunRow& copy, RunRow& original) {
  RunDetail detail = table.detail(original);
  const RunDetail& other = table.detail(copy);
  const bool copy_supersedes = supersedes(table, copy, original);
  const bool original_supersedes = supersedes(table, original, copy);
  const bool knows_fault = other.fault == Fault::infrastructure || detail.fault == Fault::none ||
                           (detail.fault == Fault::unknown && other.fault != Fault::none);
  if (copy_supersedes || (knows_fault && !original_supersedes)) {
    detail.fault = other.fault;
    detail.fault_detail = other.fault_detail;
  }
  detail.counted_as_failure |= other.counted_as_failure;
  // A regrading leaves the agent's run as it was; a rerun has a trace and a cost of its own.
  const auto was_only_regraded = [&](const RunRow& row) {
    return table.detail(row).fault_detail == harnesses::grading_error_detail;
  };
  const bool is_rerun = copy_supersedes && !was_only_regraded(original);
  const bool is_earlier_run = original_supersedes && !was_only_regraded(copy);
  if (is_rerun || (!detail.trace && !is_earlier_run)) detail.trace = other.trace;
  table.set_detail(original, std::move(detail));
  if (copy_supersedes) original.score = copy.score;
  if (is_rerun || (std::isnan(original.cost_usd) && !is_earlier_run))
    original.cost_usd = copy.cost_usd;
  if (original.trial == 0) original.trial = copy.trial;
}

void drop_pairs(RunTable& table, const RowPairs& pairs, BatchRows& rows, CaseCount& copies) {
  if (pairs.empty()) return;
  if (copies.count == 0) {
    const std::string& copy = table.batches[pairs.front().first->batch].file;
    const std::string& original = table.batches[pairs.front().second->batch].file;
    copies.example = copy == original ? copy : fmt::format("{} and {}", original, copy);
  }
  copies.count += pairs.size();
  for (const auto& [copy, original] : pairs) {
    merge_copy(table, *copy, *original);
    copy->task = dropped_task;
  }
  std::erase_if(rows, [](const RunRow* row) { return row->task == dropped_task; });
}

/// Groups the graded rows by batch, largest batch first, so that when a file has grown, its old
/// version is the one treated as the copy.
std::vector<BatchRows> rows_by_batch(const RunTable& table, Entry& entry) {
  std::map<int, BatchRows> by_batch;
  for (RunRow& row : entry.rows) {
    if (row.batch != 0) by_batch[row.batch].push_back(&row);
  }
  std::vector<BatchRows> batches;
  for (auto& [batch, rows] : by_batch) {
    std::ranges::sort(rows, {}, [](const RunRow* row) {
      return std::tuple(row->task, row->trial, std::bit_cast<std::uint64_t>(row->score),
                        std::bit_cast<std::uint64_t>(row->cost_usd));
    });
    batches.push_back(std::move(rows));
  }
  std::ranges::sort(batches, std::greater(), [&](const BatchRows& rows) {
    return std::pair(rows.size(), table.batches[rows.front()->batch].fingerprint);
  });
  return batches;
}

std::vector<std::pair<int, int>> sorted_labels(const Entry& entry) {
  std::vector<std::pair<int, int>> labels;
  for (const RunRow& row : entry.rows) {
    if (row.batch != 0 && !std::isnan(row.score)) labels.emplace_back(row.task, row.trial);
  }
  std::ranges::sort(labels);
  return labels;
}

void count_unlabelled_repeats(const RunTable& table, const EntryKey& key, const Entry& entry,
                              CaseCount& repeats) {
  const std::vector<std::pair<int, int>> labels = sorted_labels(entry);
  int counted_task = dropped_task;
  for (std::size_t next = 1; next < labels.size(); ++next) {
    const auto [task, trial] = labels[next - 1];
    if (labels[next].first != task || task == counted_task) continue;
    if (trial != 0 && trial != labels[next].second) continue;
    counted_task = task;
    if (repeats.count++ > 0) continue;
    repeats.example = table.tasks[task] + (key.system.empty() ? "" : " by " + key.system);
  }
}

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
  for (int task = dropped_task; const RunRow* row : first) {
    if (std::exchange(task, row->task) == row->task) continue;
    const double difference = mean_on(first, task) - mean_on(second, task);
    if (std::isnan(difference)) continue;
    total_difference += difference;
    variance += difference * difference;
  }
  return variance > 0 && total_difference * total_difference >= 9 * variance;
}

void count_inconsistent_reruns(const RunTable& table, std::span<const BatchRows> batches,
                               CaseCount& inconsistent) {
  const auto file = [&](const BatchRows& rows) { return table.batches[rows.front()->batch].file; };
  for (std::size_t later = 1; later < batches.size(); ++later) {
    if (!scores_differ(batches[later], batches.front()) || inconsistent.count++ > 0) continue;
    inconsistent.example = fmt::format("{} and {}", file(batches.front()), file(batches[later]));
  }
  // Some harnesses write one file for each run, which is too little to test. So all the runs from
  // the bank are also compared with all the new ones.
  std::array<BatchRows, 2> stored_and_new;
  for (const BatchRows& rows : batches) {
    if (!rows.empty())
      stored_and_new[table.batches[rows.front()->batch].path.empty() ? 0 : 1].append_range(rows);
  }
  if (stored_and_new[0].empty() || stored_and_new[1].empty()) return;
  for (BatchRows& rows : stored_and_new) std::ranges::sort(rows, {}, task_of_row);
  if (scores_differ(stored_and_new[0], stored_and_new[1]) && inconsistent.count++ == 0) {
    inconsistent.example =
        fmt::format("the bank's runs and those such as {}", file(stored_and_new[1]));
  }
}

bool repeats_a_task(const Entry& entry) {
  std::vector<int> tasks;
  tasks.reserve(entry.rows.size());
  for (const RunRow& row : entry.rows) tasks.push_back(row.task);
  std::ranges::sort(tasks);
  return std::ranges::adjacent_find(tasks) != tasks.end();
}

}  // namespace

void drop_copies(RunTable& table, const EntryKey& key, Entry& entry, CopyReport& report) {
  if (!repeats_a_task(entry)) return;
  std::vector<BatchRows> batches = rows_by_batch(table, entry);
  std::unordered_map<int, std::vector<std::size_t>> batches_by_task;
  std::vector<std::size_t> compared_with(batches.size(), batches.size());
  for (std::size_t later = 0; later < batches.size(); ++later) {
    BatchRows& rows = batches[later];
    drop_pairs(table, duplicates_within_batch(table, rows), rows, report.copies);
    std::vector<std::size_t> overlapping;
    for (const RunRow* row : rows) {
      for (const std::size_t earlier : batches_by_task[row->task]) {
        if (std::exchange(compared_with[earlier], later) != later) overlapping.push_back(earlier);
      }
    }
    for (const std::size_t earlier : overlapping) {
      drop_pairs(table, repeated_rows(table, rows, batches[earlier]), rows, report.copies);
    }
    for (const RunRow* row : rows) {
      std::vector<std::size_t>& of_task = batches_by_task[row->task];
      if (of_task.empty() || of_task.back() != later) of_task.push_back(later);
    }
  }
  count_inconsistent_reruns(table, batches, report.inconsistent_reruns);
  std::erase_if(entry.rows, [](const RunRow& row) { return row.task == dropped_task; });
  count_unlabelled_repeats(table, key, entry, report.unlabelled_repeats);
}

}  // namespace fewrun
