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

/// The names under which the runs state the calibration's benchmark: those that fit it best, and
/// failing any good fit the one whose tasks it knows.
std::set<std::string> names_of_benchmark(std::span<const Run> runs,
                                         const Calibration& calibration) {
  std::map<std::string, NameFit> fits;
  std::set<std::string> with_unknown_task;
  NameFit best = NameFit::none;
  for (const Run& run : runs) {
    if (run.benchmark.empty()) continue;
    const auto [fit, is_new] = fits.try_emplace(run.benchmark);
    if (is_new) fit->second = benchmark_name_fit(run, calibration);
    best = std::max(best, fit->second);
    if (!calibration.match_task(run.task)) with_unknown_task.insert(run.benchmark);
  }
  std::set<std::string> names;
  for (const auto& [name, fit] : fits) {
    if (fit == best) names.insert(name);
  }
  if (names.size() < 2 || best == NameFit::same) return names;
  std::set<std::string> known = names;
  std::erase_if(known, [&](const std::string& name) { return with_unknown_task.contains(name); });
  if (known.size() == 1) return known;
  fail("the results are on {} ({}), and none is surely {}. Pick one with {}",
       counted(std::ssize(names), "benchmark"), some_of(names), calibration.benchmark,
       option_name("benchmark"));
}

bool may_be_one_run(const Run& first, const Run& second) {
  return first.trial.empty() || second.trial.empty() || first.trial == second.trial;
}

bool scored_alike(const Run& first, const Run& second) {
  return first.score.has_value() == second.score.has_value() &&
         std::abs(first.score.value_or(0) - second.score.value_or(0)) < 1e-6;
}

/// For each run, the one in the session that it repeats, if any. As in a bank, results that
/// disagree with the session on any run are reruns as a whole.
std::vector<const Run*> held_originals(const Session& session, std::span<const Run> runs,
                                       std::vector<std::string>& warnings) {
  const Calibration& calibration = session.calibration();
  std::map<std::string_view, std::vector<const Run*>> unpaired;
  for (const Run& held : session.runs()) unpaired[held.task].push_back(&held);
  const auto held_like = [&](const Run& run) -> auto& {
    return unpaired[calibration.tasks[calibration.task_index(run.task)].id];
  };
  std::vector<const Run*> originals(runs.size());
  for (std::size_t at = 0; at < runs.size(); ++at) {
    auto& held = held_like(runs[at]);
    const auto found = std::ranges::find_if(held, [&](const Run* other) {
      return may_be_one_run(runs[at], *other) && scored_alike(runs[at], *other);
    });
    if (found == held.end()) continue;
    originals[at] = *found;
    held.erase(found);
  }
  for (std::size_t at = 0; at < runs.size(); ++at) {
    const auto disagrees = [&](const Run* other) {
      return other->score && may_be_one_run(runs[at], *other);
    };
    if (originals[at] == nullptr && runs[at].score &&
        std::ranges::any_of(held_like(runs[at]), disagrees)) {
      warnings.push_back(
          fmt::format("'{}' had another score before, so all of these results count as reruns; to "
                      "correct a score, start a new session",
                      runs[at].task));
      return std::vector<const Run*>(runs.size());
    }
  }
  // One break looks like the next, so it is a repeat only in results that hold all that came
  // before.
  const bool is_whole =
      std::ranges::all_of(unpaired, [](const auto& held) { return held.second.empty(); });
  for (const Run*& original : originals) {
    if (!is_whole && original != nullptr && original->fault == Fault::infrastructure)
      original = nullptr;
  }
  return originals;
}

/// Leaves of each repeated run only a trace that is new.
void drop_held_runs(const Session& session, TargetRuns& target) {
  const std::vector<const Run*> originals = held_originals(session, target.runs, target.warnings);
  std::vector<Run> fresh;
  for (std::size_t at = 0; at < originals.size(); ++at) {
    Run& run = target.runs[at];
    if (originals[at] == nullptr) {
      fresh.push_back(std::move(run));
    } else if (originals[at]->vectors.empty() && !run.vectors.empty()) {
      fresh.push_back({.task = run.task, .vectors = std::move(run.vectors)});
    }
  }
  if (const long held = std::ssize(originals) - std::ranges::count(originals, nullptr); held > 0) {
    target.warnings.push_back(fmt::format(
        "{} told before: each counts once. Give true reruns a trial column", counted(held, "run")));
  }
  target.runs = std::move(fresh);
}

void require_same_system(const Session& session, const std::string& system) {
  for (const Run& held : session.runs()) {
    if (system.empty() || held.system.empty() || held.system == system) continue;
    fail("the results are of {}, but the earlier runs are of {}", system, held.system);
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
                                          counted(elsewhere, "run"), some_of(names)));
  }
  for (const Run& run : target.runs) std::ignore = calibration.task_index(run.task);
  return target;
}

std::vector<std::string> tell_runs(Session& session, const TargetRuns& target) {
  const Calibration& calibration = session.calibration();
  TargetRuns own = on_calibrated_benchmark(target, calibration);
  require_same_system(session, own.system.name);
  drop_held_runs(session, own);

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
