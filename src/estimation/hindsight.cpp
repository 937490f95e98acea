#include "estimation/hindsight.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "fewrun/error.hpp"

namespace fewrun {
namespace {

/// Up to this many tasks are left out one at a time; more are left out in this many groups.
constexpr int expectation_folds = 20;

/// Unset where a guarantee refuses the runs so far, which need not be in the order of its plan.
std::optional<Estimate> interim_estimate(const Session& session, double level) {
  try {
    return session.estimate(level);
  } catch (const Error&) {
    if (!session.options().guarantee) throw;
    return std::nullopt;
  }
}

struct ScoredTask {
  double total = 0;
  int trials = 0;
  int fold = 0;
};

std::map<std::string, ScoredTask> scored_tasks(const Session& session) {
  std::map<std::string, ScoredTask> tasks;
  for (const Run& run : session.runs()) {
    if (!run.score) continue;
    tasks[run.task].total += *run.score;
    ++tasks[run.task].trials;
  }
  int place = 0;
  for (auto& [id, task] : tasks) task.fold = place++ % expectation_folds;
  return tasks;
}

}  // namespace

std::vector<PathPoint> estimate_path(const Session& session, double level, int most_points) {
  const auto scored = std::ranges::count_if(session.runs(), &Run::has_score);
  Session replayed(session.shared_calibration(), session.options());
  std::vector<PathPoint> path;
  int runs = 0;
  for (const Run& run : session.runs()) {
    replayed.tell(run);
    if (!run.score) continue;
    ++runs;
    const double share_of_points = static_cast<double>(path.size()) / most_points;
    if (scored > most_points && runs < scored * share_of_points * share_of_points) continue;
    if (const auto estimate = interim_estimate(runs == scored ? session : replayed, level)) {
      path.push_back({runs, run.task, *run.score, *estimate});
    }
  }
  return path;
}

std::vector<Expectation> task_expectations(const Session& session) {
  const Calibration& calibration = session.calibration();
  const std::map<std::string, ScoredTask> tasks = scored_tasks(session);
  std::vector<Expectation> expectations;
  for (int fold = 0; fold < std::min<int>(expectation_folds, std::ssize(tasks)); ++fold) {
    Session others(session.shared_calibration(), {.target = session.options().target});
    for (const Run& run : session.runs()) {
      if (run.score && tasks.at(run.task).fold != fold) others.tell(run);
    }
    const std::vector<double> expected = others.expected_scores();
    const bool has_task_model = std::ranges::min(expected) < std::ranges::max(expected);
    for (const auto& [id, task] : tasks) {
      if (task.fold != fold) continue;
      const int index = calibration.task_index(id);
      const std::optional<double> pass_rate = calibration.tasks[index].pass_rate;
      expectations.push_back(
          {id, task.total / task.trials,
           has_task_model ? expected[index] : pass_rate.value_or(expected[index]), pass_rate});
    }
  }
  std::ranges::stable_sort(expectations, std::greater(), [](const Expectation& one) {
    return std::abs(one.score - one.expected);
  });
  return expectations;
}

}  // namespace fewrun
