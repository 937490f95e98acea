#include "fewrun/audit.hpp"

#include <algorithm>

#include "audit/audit_findings.hpp"
#include "audit/suspects.hpp"
#include "calibration/task_alignment.hpp"
#include "core/names.hpp"
#include "estimation/held_out.hpp"
#include "estimation/run_checks.hpp"
#include "estimation/session_replay.hpp"
#include "fewrun/error.hpp"
#include "fewrun/parallel.hpp"
#include "methods/method.hpp"

namespace fewrun {
namespace {

/// Re-indexes the runs by the calibration's tasks. A task that it lacks is a reason to refit.
References on_calibrated_tasks(const Calibration& calibration, const References& source,
                               Audit& audit) {
  std::vector<std::string> unknown;
  for (const TaskInfo& task : source.tasks) {
    if (!calibration.match_task(task.id)) unknown.push_back(task.id);
  }
  if (unknown.size() == source.tasks.size()) {
    fail("the source has none of the tasks of {}, such as '{}'", calibration.benchmark,
         calibration.tasks.front().id);
  }
  if (!unknown.empty()) {
    audit.reasons.push_back(fmt::format("the calibration lacks {}, such as '{}'",
                                        counted(std::ssize(unknown), "task"), unknown.front()));
  }
  return on_tasks(source, task_list(calibration));
}

/// Predicts each of one system's cells by two-fold cross-fitting: even cells from the odd ones, and
/// odd from even.
std::vector<double> cross_fitted_scores(const Session& fresh, std::span<const Cell> cells) {
  const std::vector<TaskSummary>& tasks = fresh.calibration().tasks;
  std::vector<double> expected(cells.size());
  for (const std::size_t half : {0, 1}) {
    Session session = fresh;
    for (std::size_t at = 1 - half; at < cells.size(); at += 2) {
      session.tell({.task = tasks[cells[at].task].id, .score = cells[at].mean});
    }
    const std::vector<double> chances = session.expected_scores();
    // A method with no task model predicts one value for all tasks, so use the pass rates instead.
    const bool flat = std::ranges::min(chances) == std::ranges::max(chances);
    for (std::size_t at = half; at < cells.size(); at += 2) {
      const int task = cells[at].task;
      expected[at] = flat ? tasks[task].pass_rate.value_or(0.5) : chances[task];
    }
  }
  return expected;
}

void audit_tasks(const Session& fresh, const References& runs, std::span<const int> systems,
                 const AuditOptions& options, Audit& audit) {
  const Calibration& calibration = fresh.calibration();
  double references_per_task = 0;
  for (const ReferenceSummary& reference : calibration.references) {
    references_per_task += static_cast<double>(reference.tasks_run) / calibration.tasks.size();
  }
  std::vector<DriftEvidence> evidence;
  std::vector<DriftedTask> names;
  for (const TaskSummary& task : calibration.tasks) {
    evidence.push_back({task.pass_rate.value_or(0.5), references_per_task});
    names.push_back({calibration.benchmark, task.id});
  }
  std::vector<std::vector<double>> expected(systems.size());
  parallel_for(static_cast<int>(systems.size()), [&](int at) {
    expected[at] = cross_fitted_scores(fresh, runs.outcomes.cells(systems[at]));
  });
  std::vector<std::vector<double>> abilities(evidence.size());
  for (std::size_t at = 0; at < systems.size(); ++at) {
    const std::vector<Cell> cells = runs.outcomes.cells(systems[at]);
    for (std::size_t cell = 0; cell < cells.size(); ++cell) {
      if (!calibration.tasks[cells[cell].task].pass_rate) continue;
      evidence[cells[cell].task].expected.push_back(expected[at][cell]);
      evidence[cells[cell].task].observed.push_back(cells[cell].mean);
      abilities[cells[cell].task].push_back(audit.systems[at].truth);
    }
  }
  judge_audited_tasks(evidence, names, options, audit);
  audit.suspects = suspect_tasks(evidence, abilities, names);
}

}  // namespace

Audit audit(const std::shared_ptr<const Calibration>& calibration,
            std::span<const References> benchmarks, const AuditOptions& options) {
  const auto tasks = static_cast<int>(calibration->tasks.size());
  Audit result{.benchmark = calibration->benchmark,
               .budget = options.count.value_or(usual_budget(tasks)),
               .level = options.level,
               .edition = calibration->edition};
  if (result.budget < 1 || result.budget > tasks) {
    fail("the number of tasks is {}, but must be from 1 to {}", result.budget, tasks);
  }
  const References& source = benchmark_of(*calibration, benchmarks);
  if (auto other = version_mismatch(source.benchmark, source.benchmark_version, *calibration)) {
    result.reasons.push_back(std::move(*other));
  }
  const References runs = on_calibrated_tasks(*calibration, source, result);

  std::vector<SystemInfo> references(calibration->references.size());
  std::ranges::transform(calibration->references, references.begin(), &ReferenceSummary::system);
  const std::vector<int> systems = systems_to_audit(runs, tasks, references, result);

  result.systems.resize(systems.size());
  parallel_for(static_cast<int>(systems.size()), [&](int at) {
    const Random random = Random(options.seed).fork(runs.systems[systems[at]].name);
    const Estimate estimate = replayed_estimate(
        Session(calibration, {.seed = random.fork("tasks").bits()}),
        RecordedSystem(runs, systems[at], {}, random_trials(random)), result.budget, result.level);
    result.systems[at] = {runs.systems[systems[at]], *runs.outcomes.mean_score(systems[at]),
                          estimate.score, estimate.low, estimate.high};
  });
  judge_audited_systems(options, result);
  audit_tasks(Session(calibration), runs, systems, options, result);
  return result;
}

}  // namespace fewrun
