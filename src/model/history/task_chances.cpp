#include "model/history/task_chances.hpp"

#include <algorithm>
#include <cmath>

#include "math/distributions.hpp"
#include "model/constants.hpp"

namespace fewrun {
namespace {

ChanceWeights chance_of_runs(double mean, double trials) {
  const auto chances = chance_grid().array();
  const auto logs = (static_cast<float>(mean) * chances.log() +
                     static_cast<float>(1 - mean) * (1 - chances).log())
                        .eval();
  return (static_cast<float>(trials) * logs).exp();
}

}  // namespace

ChanceWeights RunNoise::likelihood(const SeenTask& runs) const {
  // Beyond this the grid is too coarse, and the likelihood would underflow.
  constexpr double most_trials = 40;
  const auto sticky = static_cast<float>(stickiness);
  const ChanceWeights fresh =
      (1 - sticky) * chance_of_runs(runs.mean, std::min(runs.trials * trials_per_run, most_trials));
  return runs.squares > 1e-9 ? fresh : fresh + sticky * chance_of_runs(runs.mean, trials_per_run);
}

TaskChances TaskChances::from_expected(std::span<const double> expected) {
  TaskChances made{.is_known = std::vector<bool>(expected.size())};
  const double level_sd = 2 / std::sqrt(made.tasks());
  for (const auto& [concentration, weight, level_shift] : history_constants.starts) {
    Account& account = made.accounts.emplace_back(weight);
    account.by_task.resize(chance_points, made.tasks());
    for (int task = 0; task < made.tasks(); ++task) {
      const bool is_as_before = task > 0 && expected[task] == expected[task - 1];
      const double chance =
          sigmoid(logit(std::clamp(expected[task], 0.01, 0.99)) + level_shift * level_sd);
      account.by_task.col(task) = is_as_before ? ChanceWeights(account.by_task.col(task - 1))
                                               : chance_prior(chance, concentration);
    }
  }
  return made;
}

ChanceWeights TaskChances::marginal(int task) const {
  ChanceWeights weights = ChanceWeights::Zero();
  for (const Account& account : accounts)
    weights += static_cast<float>(account.weight) * account.by_task.col(task);
  return weights;
}

double TaskChances::score() const {
  double total = 0;
  for (const Account& account : accounts)
    total += account.weight * chance_grid().dot(account.by_task.rowwise().mean());
  return total;
}

}  // namespace fewrun
