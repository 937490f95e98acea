#include "fewrun/estimate.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>

#include "core/names.hpp"
#include "core/run_table.hpp"
#include "estimation/run_checks.hpp"
#include "fewrun/error.hpp"

namespace fewrun {
namespace {

/// The benchmark names in the runs that best match the calibration's. If several match equally but
/// inexactly, it keeps the one whose tasks are all known, and throws unless there is just one.
std::set<std::string> names_of_benchmark(std::span<const Run> runs,
                                         const Calibration& calibration) {
  std::map<std::string, BenchmarkMatch> matches;
  std::set<std::string> with_unknown_task;
  BenchmarkMatch best = BenchmarkMatch::none;
  for (const Run& run : runs) {
    if (run.benchmark.empty()) continue;
    const auto [match, is_new] = matches.try_emplace(run.benchmark);
    if (is_new) match->second = match_benchmark_name(run, calibration);
    best = std::max(best, match->second);
    if (!calibration.match_task(run.task)) with_unknown_task.insert(run.benchmark);
  }
  std::set<std::string> names;
  for (const auto& [name, match] : matches) {
    if (match == best) names.insert(name);
  }
  if (names.size() < 2 || best == BenchmarkMatch::same) return names;
  std::set<std::string> known = names;
  std::erase_if(known, [&](const std::string& name) { return with_unknown_task.contains(name); });
  if (known.size() == 1) return known;
  fail("the results are on {} ({}), and none is surely {}. Pick one with {}",
       counted(std::ssize(names), "benchmark"), abbreviated_list(names), calibration.benchmark,
       option_name("benchmark"));
}

bool may_be_one_run(const Run& first, const Run& second) {
  return first.trial.empty() || second.trial.empty() || first.trial == second.trial;
}

bool scored_alike(const Run& first, const Run& second) {
  return first.score.has_value() == second.score.has_value() &&
         std::abs(first.score.value_or(0) - second.score.value_or(0)) < 1e-6;
}

/// For each run, the run in the session that it duplicates, or null. If any run contradicts a score
/// in the session, all are taken for new trials and every entry is null; a bank does the same.
std::vector<const Run*> told_originals(const Session& session, std::span<const Run> runs,
                                       std::vector<std::string>& warnings) {
  const Calibration& calibration = session.calibration();
  std::map<std::string_view, std::vector<const Run*>> unpaired;
  for (const Run& told : session.runs()) unpaired[told.task].push_back(&told);
  const auto told_on_same_task = [&](const Run& run) -> auto& {
    return unpaired[calibration.tasks[calibration.task_index(run.task)].id];
  };
  std::vector<const Run*> originals(runs.size());
  for (std::size_t at = 0; at < runs.size(); ++at) {
    auto& told = told_on_same_task(runs[at]);
    const auto found = std::ranges::find_if(told, [&](const Run* other) {
      return may_be_one_run(runs[at], *other) && scored_alike(runs[at], *other);
    });
    if (found == told.end()) continue;
    originals[at] = *found;
    told.erase(found);
  }
  for (std::size_t at = 0; at < runs.size(); ++at) {
    const auto disagrees = [&](const Run* other) {
      return other->score && may_be_one_run(runs[at], *other);
    };
    if (originals[at] == nullptr && runs[at].score &&
        std::ranges::any_of(told_on_same_task(runs[at]), disagrees)) {
      warnings.push_back(
          fmt::format("'{}' had another score before, so all of these results count as reruns; to "
                      "correct a score, start a new session",
                      runs[at].task));
      return std::vector<const Run*>(runs.size());
    }
  }
  // Two infrastructure errors on one task cannot be told apart. One counts as a duplicate only if
  // these results repeat every run in the session.
  const bool repeats_whole_session =
      std::ranges::all_of(unpaired, [](const auto& told) { return told.second.empty(); });
  for (const Run*& original : originals) {
    if (!repeats_whole_session && original != nullptr && original->fault == Fault::infrastructure)
      original = nullptr;
  }
  return originals;
}

/// Removes the runs that the session has already been told, but keeps any trace vectors it lacks.
void drop_repeated_runs(const Session& session, TargetRuns& target) {
  const std::vector<const Run*> originals = told_originals(session, target.runs, target.warnings);
  std::vector<Run> fresh;
  for (std::size_t at = 0; at < originals.size(); ++at) {
    Run& run = target.runs[at];
    if (originals[at] == nullptr) {
      fresh.push_back(std::move(run));
    } else if (originals[at]->vectors.empty() && !run.vectors.empty()) {
      fresh.push_back({.task = run.task, .vectors = std::move(run.vectors)});
    }
  }
  if (const long told = std::ssize(originals) - std::ranges::count(originals, nullptr); told > 0) {
    target.warnings.push_back(fmt::format(
        "{} told before: each counts once. Give true reruns a trial column", counted(told, "run")));
  }
  target.runs = std::move(fresh);
}

void require_same_system(const Session& session, const std::string& system) {
  for (const Run& told : session.runs()) {
    if (system.empty() || told.system.empty() || told.system == system) continue;
    fail("the results are of {}, but the earlier runs are of {}", system, told.system);
  }
}

}  // namespace

TargetRuns on_calibrated_benchmark(TargetRuns target, const Calibration& calibration) {
  const std::set<std::string> names = names_of_benchmark(target.runs, calibration);
  const auto elsewhere = static_cast<long>(std::erase_if(target.runs, [&](const Run& run) {
    return !run.benchmark.empty() && !names.contains(run.benchmark);
  }));
  if (elsewhere > 0) {
    target.warnings.push_back(fmt::format("{} on other benchmarks than {} left out",
                                          counted(elsewhere, "run"), abbreviated_list(names)));
  }
  for (const Run& run : target.runs) std::ignore = calibration.task_index(run.task);
  return target;
}

std::vector<std::string> tell_runs(Session& session, const TargetRuns& target) {
  const Calibration& calibration = session.calibration();
  TargetRuns own = on_calibrated_benchmark(target, calibration);
  require_same_system(session, own.system.name);
  drop_repeated_runs(session, own);

  std::vector<std::string> warnings = unmatched_hints(session);
  warnings.append_range(own.warnings);
  for (Run& run : own.runs) {
    const std::optional<std::string> mismatch = benchmark_mismatch(run, calibration);
    if (mismatch && !std::ranges::contains(warnings, *mismatch)) warnings.push_back(*mismatch);
    session.tell(std::move(run));
  }
  if (auto warning = missing_vectors(session)) warnings.push_back(*warning);
  return warnings;
}

}  // namespace fewrun
