#include "model/history/noise_learner.hpp"

#include <algorithm>

#include "math/distributions.hpp"

namespace fewrun {
namespace {

Eigen::ArrayXd stickiness_grid() { return Eigen::Array4d(0, 0.4, 0.8, 0.99); }

}  // namespace

NoiseLearner::NoiseLearner(int tasks)
    : log_weights_(Eigen::Array4d(0.65, 0.15, 0.05, 0.15).log()), last_scores_(tasks, -1) {}

void NoiseLearner::add_day(const DayRuns& runs, const TaskChances& before) {
  for (const auto& [task, seen] : runs) {
    const double last = std::exchange(last_scores_[task], seen.trials == 1 ? seen.mean : -1);
    if (last >= 0 && seen.trials == 1 &&
        ((seen.mean > 0 && seen.mean < 1) || partial_variances_ > 0)) {
      partial_changes_ += square(seen.mean - last) / 2;
      partial_variances_ += (seen.mean * (1 - last) + last * (1 - seen.mean)) / 2;
    }
    if (seen.trials < 2) continue;
    // A task that has really changed repeats its surprise too.
    constexpr float changed = 0.3F;
    const ChanceWeights prior = (1 - changed) * before.marginal(task) + changed * chance_prior(0.5);
    log_weights_ += stickiness_grid().unaryExpr([&](double stickiness) {
      return std::log(prior.dot(RunNoise{stickiness}.likelihood(seen)) + 1e-30);
    });
  }
}

RunNoise NoiseLearner::noise() const {
  constexpr double most_trials_per_run = 8;
  const Eigen::ArrayXd weights = (log_weights_ - log_weights_.maxCoeff()).exp();
  return {(weights * stickiness_grid()).sum() / weights.sum(),
          std::clamp((partial_variances_ + 1) / (partial_changes_ + 1), 1.0, most_trials_per_run)};
}

}  // namespace fewrun
