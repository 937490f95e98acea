#include "methods/curves/task_choice.hpp"

#include <cmath>
#include <tuple>

#include "core/random.hpp"

namespace fewrun {
namespace {

/// A target at one node, which gets exactly its expected score on every task.
struct HypotheticalTarget {
  int node = 0;
  float share = 0;
  ScorePosterior posterior;

  void run(int task) { posterior.observe(task, posterior.grid().chances(task, node)); }
};

std::vector<HypotheticalTarget> targets_at_quantiles(const ScorePosterior& posterior) {
  constexpr int quantiles = 9;
  const Eigen::VectorXf weights = posterior.node_weights();
  std::vector<HypotheticalTarget> targets;
  float below = 0;
  int placed = 0;
  for (int node = 0; node < weights.size(); ++node) {
    below += weights[node];
    const int due = static_cast<int>(std::lround(below * quantiles));
    if (due > placed) targets.push_back({node, static_cast<float>(due - placed), posterior});
    placed = due;
  }
  return targets;
}

int best_candidate(const Eigen::ArrayXf& gains, std::span<const int> candidates,
                   std::span<const double> costs) {
  int best = candidates.front();
  double most = -1;
  for (const int task : candidates) {
    const double gain = costs.empty() ? gains[task] : gains[task] / costs[task];
    if (gain < most * 0.999) continue;
    // Jitter breaks ties, which are common with few references. Taking the lowest index instead
    // would favour one source of tasks, since ids are sorted.
    const double jittered = gain * (1 + 0.001 * Random(task).uniform());
    if (jittered > most) std::tie(best, most) = std::pair(task, jittered);
  }
  return best;
}

}  // namespace

std::vector<int> choose_tasks(const ScorePosterior& posterior, std::span<const int> candidates,
                              int count, std::span<const int> pending,
                              std::span<const double> costs) {
  if (count == 1 && pending.empty()) {
    return {best_candidate(posterior.variance_reductions(), candidates, costs)};
  }
  std::vector<HypotheticalTarget> targets = targets_at_quantiles(posterior);
  for (HypotheticalTarget& target : targets) {
    for (const int task : pending) target.run(task);
  }
  std::vector<int> left(candidates.begin(), candidates.end());
  std::vector<int> chosen;
  while (std::ssize(chosen) < count && !left.empty()) {
    Eigen::ArrayXf gains = Eigen::ArrayXf::Zero(posterior.grid().tasks());
    for (const HypotheticalTarget& target : targets) {
      gains += target.share * target.posterior.variance_reductions();
    }
    chosen.push_back(best_candidate(gains, left, costs));
    std::erase(left, chosen.back());
    for (HypotheticalTarget& target : targets) target.run(chosen.back());
  }
  return chosen;
}

}  // namespace fewrun
