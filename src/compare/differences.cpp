#include "compare/differences.hpp"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <map>

#include "compare/named_sessions.hpp"
#include "live/attempt_folders.hpp"
#include "live/results_table.hpp"
#include "math/distributions.hpp"

namespace fewrun {
namespace {

/// By task: the folder of its last attempt if fewrun ran it, and else the file that has its result.
std::map<std::string, std::string> logs_of(const Session& session,
                                           const std::filesystem::path& live_table) {
  std::map<std::string, std::string> logs;
  std::map<std::filesystem::path, std::string> systems_by_file;
  for (const Run& run : session.runs()) {
    if (!run.score) continue;
    logs[run.task] = run.file;
    systems_by_file[run.file.empty() ? live_table : std::filesystem::path(run.file)] = run.system;
  }
  for (const auto& [file, system] : systems_by_file) {
    if (file.extension() != ".csv") continue;
    for (const live::StartedAttempt& attempt : live::started_attempts(file.parent_path())) {
      if (attempt.system == system || file.filename() == live::results_table_name(attempt.system))
        logs[attempt.task] = attempt.folder;
    }
  }
  return logs;
}

/// By task: the mean cost of its scored runs.
std::map<std::string, double> costs_by_task(const Session& session) {
  std::map<std::string, double> costs;
  std::map<std::string, int> counts;
  for (const Run& run : session.runs()) {
    if (run.score && run.cost_usd > 0)
      costs[run.task] += (*run.cost_usd - costs[run.task]) / ++counts[run.task];
  }
  return costs;
}

}  // namespace

void list_flips(const Comparison& comparison, const std::filesystem::path& folder,
                CompareResult& result) {
  const auto live_table = [&](std::string_view side) {
    return folder.empty() ? folder : folder / live::results_table_name(side);
  };
  auto logs_a = logs_of(result.a, live_table("a"));
  auto logs_b = logs_of(result.b, live_table("b"));
  for (const PairedScore& pair : comparison.pairs()) {
    if (pair.difference == 0) continue;
    const TaskSummary& task = result.a.calibration().tasks[pair.task];
    (pair.difference > 0 ? result.won : result.lost).push_back(task.id);
    result.flips.push_back(
        {task.id,
         {comparison.cell(0, pair.task).mean, comparison.cell(1, pair.task).mean},
         task.pass_rate.transform([](double rate) { return 2 * rate * (1 - rate); }),
         {logs_a[task.id], logs_b[task.id]}});
  }
  std::ranges::stable_sort(result.flips, {}, [](const Flip& flip) {
    return std::pair(flip.scores[0] > flip.scores[1], flip.flip_rate);
  });
}

CostComparison compare_costs(const Session& a, const Session& b, double level) {
  CostComparison costs{.per_task_usd = {cost_per_task(a), cost_per_task(b)}};
  const std::map<std::string, double> of_b = costs_by_task(b);
  std::vector<Eigen::Array2d> shared;
  Eigen::Array2d totals = Eigen::Array2d::Zero();
  for (const auto& [task, cost] : costs_by_task(a)) {
    if (of_b.contains(task)) totals += shared.emplace_back(cost, of_b.at(task));
  }
  const auto count = static_cast<double>(shared.size());
  if (count < 2) return costs;

  // The delta method, for the log of a ratio of sums.
  double variance = 0;
  for (const Eigen::Array2d& pair : shared)
    variance += square(pair[0] / totals[0] - pair[1] / totals[1]);
  const double factor = std::exp(std::sqrt(variance * count / (count - 1)) *
                                 quantile(boost::math::students_t(count - 1), (1 + level) / 2));
  const double ratio = totals[0] / totals[1];
  costs.ratio = Estimate{ratio, ratio / factor, ratio * factor, level};
  return costs;
}

}  // namespace fewrun
