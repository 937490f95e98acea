#include "reconcile/joining.hpp"

#include <algorithm>
#include <tuple>
#include <unordered_set>

namespace fewrun {
namespace {

bool is_trial_number(std::string_view label) {
  return label.find_first_not_of("0123456789") == std::string_view::npos;
}

/// A table's trial 1 and a trace's session id do not contradict each other.
bool labels_fit(std::string_view graded, std::string_view attempted) {
  return graded.empty() || attempted.empty() || graded == attempted ||
         is_trial_number(graded) != is_trial_number(attempted);
}

long shared_folders(const std::filesystem::path& first, const std::filesystem::path& second) {
  return std::distance(first.begin(), std::ranges::mismatch(first, second).in1);
}

class EntryJoiner {
 public:
  EntryJoiner(RunTable& table, Entry& entry, CaseCount& guessed)
      : table_(table), entry_(entry), guessed_(guessed) {
    for (std::size_t at = 0; at < entry.rows.size(); ++at)
      cells_[entry.rows[at].task].push_back(at);
  }

  void join(const UngradedRun& attempt) {
    const int task = table_.tasks.number(attempt.run.task);
    if (attempt.has_patch) patched_tasks_.insert(task);
    std::vector<std::size_t>& cell = cells_[task];
    const std::vector<RunRow*> fitting = best_fits(attempt, cell);
    if (fitting.empty()) {
      cell.push_back(entry_.rows.size());
      RunRow& row = entry_.rows.emplace_back(task, table_.trials.number(attempt.run.trial));
      table_.set_detail(row, {.graded = false, .path = attempt.path});
      entry_.changed = true;
      fill(row, attempt);
      return;
    }
    RunRow& first =
        **std::ranges::min_element(fitting, [&](const RunRow* one, const RunRow* other) {
          if (one->trial == other->trial) return one->score > other->score;
          return trial_before(table_.trials[one->trial], table_.trials[other->trial]);
        });
    const bool is_guess = fitting.size() > 1 && table_.detail(first).trace != attempt.trace;
    if (is_guess && attempt.trace && guessed_.count++ == 0) guessed_.example = attempt.path;
    // A cost or a fault is not worth a guess.
    if (fitting.size() == 1 || attempt.trace) fill(first, attempt);
  }

  /// An agent that ran into a limit leaves no patch, and a grader nothing to report. Such runs have
  /// failed, but count only once all the others are graded: alone, they would drag the score down.
  void fail_runs_with_nothing_to_grade() {
    std::vector<RunRow*> unscored;
    bool has_graded = false;
    for (RunRow& row : entry_.rows) {
      const RunDetail& detail = table_.detail(row);
      has_graded |= !std::isnan(row.score);
      if (!std::isnan(row.score) || detail.fault == Fault::infrastructure) continue;
      if (detail.fault == Fault::none || patched_tasks_.contains(row.task)) return;
      unscored.push_back(&row);
    }
    if (!has_graded) return;
    for (RunRow* row : unscored) row->score = 0;
    entry_.changed |= !unscored.empty();
  }

 private:
  std::vector<RunRow*> best_fits(const UngradedRun& attempt, std::span<const std::size_t> cell) {
    std::vector<RunRow*> best;
    std::tuple<bool, bool, long, bool> best_fit;
    for (const std::size_t at : cell) {
      RunRow& row = entry_.rows[at];
      const std::string& label = table_.trials[row.trial];
      const std::optional<TraceId>& trace = table_.detail(row).trace;
      const bool same_label = !label.empty() && label == attempt.run.trial;
      const bool same_trace = trace && trace == attempt.trace;
      if (!labels_fit(label, attempt.run.trial)) continue;
      if (attempt.trace && trace && !same_trace && !same_label) continue;
      const long nearness =
          attempt.origin && cell.size() > 1
              ? shared_folders(table_.batches[row.batch].path, attempt.origin->path)
              : 0;
      const std::tuple fit(same_label, same_trace, nearness, table_.detail(row).graded);
      if (!best.empty() && fit < best_fit) continue;
      if (fit > best_fit) best.clear();
      best_fit = fit;
      best.push_back(&row);
    }
    return best;
  }

  void fill(RunRow& row, const UngradedRun& attempt) {
    RunDetail detail = table_.detail(row);
    if (!detail.trace && attempt.trace) {
      detail.trace = attempt.trace;
      if (!detail.graded) detail.path = attempt.path;
    }
    const bool takes_score = !detail.graded && std::isnan(row.score) && attempt.run.score;
    if (takes_score) row.score = *attempt.run.score;
    if (takes_fault(row, detail, attempt)) {
      detail.fault = attempt.run.fault;
      detail.fault_detail = attempt.run.fault_detail;
    }
    const bool takes_cost = std::isnan(row.cost_usd) && attempt.run.cost_usd;
    if (takes_cost) row.cost_usd = *attempt.run.cost_usd;
    entry_.changed |= takes_score || takes_cost || detail != table_.detail(row);
    table_.set_detail(row, std::move(detail));
  }

  /// A grader sees only an empty or half-done patch where the agent's own log shows that the API
  /// was down. An ordinary failure is voided by its own trace alone, and a pass never.
  static bool takes_fault(const RunRow& row, const RunDetail& detail, const UngradedRun& attempt) {
    const Fault fault = attempt.run.fault;
    if (row.score > 0 || fault == detail.fault || detail.fault == Fault::infrastructure)
      return false;
    if (fault == Fault::infrastructure) {
      return !detail.graded || detail.fault != Fault::none ||
             (attempt.trace && attempt.trace == detail.trace);
    }
    return fault == Fault::agent || (!detail.graded && detail.fault == Fault::none);
  }

  RunTable& table_;
  Entry& entry_;
  CaseCount& guessed_;
  std::unordered_map<int, std::vector<std::size_t>> cells_;
  std::unordered_set<int> patched_tasks_;
};

}  // namespace

CaseCount join_attempts(RunTable& table, std::span<const UngradedRun> attempts) {
  std::map<EntryKey, std::vector<const UngradedRun*>> by_entry;
  for (const UngradedRun& attempt : attempts) {
    by_entry[{attempt.run.benchmark, attempt.run.system}].push_back(&attempt);
  }
  CaseCount guessed;
  for (auto& [key, own] : by_entry) {
    // Where traces compete for a run, the retry goes before the broken try, and the agent before a
    // shorter sub-agent.
    std::ranges::stable_sort(own, std::greater(), [](const UngradedRun* attempt) {
      return std::tuple(attempt->trace.has_value(), !attempt->run.trial.empty(),
                        attempt->run.fault != Fault::infrastructure, attempt->steps,
                        attempt->trace);
    });
    EntryJoiner joiner(table, table.entries[key], guessed);
    for (const UngradedRun* attempt : own) joiner.join(*attempt);
    joiner.fail_runs_with_nothing_to_grade();
  }
  return guessed;
}

}  // namespace fewrun
