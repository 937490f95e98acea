#include "compare/differences.hpp"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <map>

#include "compare/compare_experiment.hpp"
#include "compare/named_sessions.hpp"
#include "explain/findings.hpp"
#include "live/results_table.hpp"
#include "math/distributions.hpp"

namespace fewrun {
namespace {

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

void list_differences(const Comparison& comparison, std::span<const TaskInfo> described,
                      const CompareOptions& options, CompareResult& result) {
  const auto side_runs = [&](int side, std::string_view letter) {
    const std::filesystem::path& folder = options.loop.folder;
    return SideRuns{result.names[side], session_of(result, side).runs(),
                    folder.empty() ? folder : folder / results_table_name(letter),
                    !options.comparison.outcomes_only};
  };
  const Calibration& calibration = result.a.calibration();
  Pairing pairing({side_runs(0, "a"), side_runs(1, "b")}, described, &calibration);
  for (const PairedScore& pair : comparison.pairs()) {
    const std::string& id = calibration.tasks[pair.task].id;
    if (pair.difference != 0) (pair.difference > 0 ? result.won : result.lost).push_back(id);
    // The comparison may have counted a command's crashes as failures.
    const auto task = std::ranges::lower_bound(pairing.tasks, id, {}, &SharedTask::id);
    if (task != pairing.tasks.end() && task->id == id)
      task->scores = {comparison.cell(0, pair.task).mean, comparison.cell(1, pair.task).mean};
  }
  result.flips = pairing.flips();
  result.findings = test_behaviours(pairing, result.level, options.seed).findings;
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
