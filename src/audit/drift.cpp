#include "audit/drift.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "math/distributions.hpp"

namespace fewrun {
namespace {

/// Weighted outcomes whose log-odds are their offsets plus one common shift.
struct ShiftedOutcomes {
  Eigen::ArrayXd offsets;
  Eigen::ArrayXd scores;
  Eigen::ArrayXd weights;

  [[nodiscard]] Eigen::ArrayXd chances(double shift) const {
    return 1 / (1 + (-offsets - shift).exp());
  }

  [[nodiscard]] double log_likelihood(double shift) const {
    return (weights * (scores * (offsets + shift) - (offsets + shift).exp().log1p())).sum();
  }

  /// The maximum-likelihood shift, by bisection on the gradient.
  [[nodiscard]] double fitted_shift() const {
    double low = -12;
    double high = 12;
    while (high - low > 1e-4) {
      const double middle = (low + high) / 2;
      ((weights * (scores - chances(middle))).sum() > 0 ? low : high) = middle;
    }
    return (low + high) / 2;
  }
};

/// The new systems' outcomes, then one entry for the references' pass rate, with a weight of 0.
ShiftedOutcomes new_outcomes(const DriftEvidence& task, double common_shift) {
  const auto count = std::ssize(task.observed);
  const double rate = (task.reference_rate * task.references + 0.5) / (task.references + 1);
  ShiftedOutcomes outcomes{.offsets = Eigen::ArrayXd::Constant(count + 1, logit(rate)),
                           .scores = Eigen::ArrayXd::Constant(count + 1, rate),
                           .weights = Eigen::ArrayXd::Ones(count + 1)};
  for (int system = 0; system < count; ++system) {
    outcomes.offsets[system] = logit(std::clamp(task.expected[system], 0.01, 0.99)) + common_shift;
    outcomes.scores[system] = task.observed[system];
  }
  outcomes.weights[count] = 0;
  return outcomes;
}

/// The signed root of the likelihood-ratio statistic. It is about standard normal without drift,
/// and positive if the task got easier.
double drift_statistic(const DriftEvidence& task, double common_shift) {
  ShiftedOutcomes outcomes = new_outcomes(task, common_shift);
  const double own_shift = outcomes.fitted_shift();
  const double own_gain = outcomes.log_likelihood(own_shift) - outcomes.log_likelihood(0);
  // The references differ in ability, and determine the task's slope as well as its difficulty, so
  // each counts as half a Bernoulli trial.
  outcomes.weights.tail(1) = task.references / 2;
  const double joint_gain =
      outcomes.log_likelihood(outcomes.fitted_shift()) - outcomes.log_likelihood(0);
  return std::copysign(std::sqrt(2 * std::max(own_gain - joint_gain, 0.0)), own_shift);
}

double drift_median(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return values.empty() ? 0 : *middle;
}

/// The median fitted shift. Tasks that all passed or all failed are left out, since their shifts
/// are unbounded.
double common_drift(std::span<const DriftEvidence> tasks) {
  std::vector<double> shifts;
  for (const DriftEvidence& task : tasks) {
    if (task.observed.empty()) continue;
    const auto [least, most] = std::ranges::minmax(task.observed);
    if (most > 0 && least < 1) shifts.push_back(new_outcomes(task, 0).fitted_shift());
  }
  return drift_median(shifts);
}

}  // namespace

std::vector<Drift> task_drifts(std::span<const DriftEvidence> tasks) {
  const double common_shift = common_drift(tasks);
  std::vector<double> absolute_z(tasks.size());
  std::vector<double> tested;
  std::vector<Drift> drifts(tasks.size());
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    const auto count = std::ssize(tasks[index].observed);
    if (count == 0) continue;
    tested.push_back(absolute_z[index] = std::abs(drift_statistic(tasks[index], common_shift)));
    const ShiftedOutcomes outcomes = new_outcomes(tasks[index], common_shift);
    drifts[index] = {outcomes.chances(0).head(count).mean(), outcomes.scores.head(count).mean()};
  }
  const double inflation = std::max(drift_median(tested) / normal_quantile(0.75), 1.0);
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    drifts[index].p_value = 2 * normal_cdf(-absolute_z[index] / inflation);
  }
  return drifts;
}

std::vector<bool> benjamini_hochberg(std::span<const double> p_values, double rate) {
  std::vector<double> sorted(p_values.begin(), p_values.end());
  std::ranges::sort(sorted);
  double cut = -1;
  for (std::size_t rank = 0; rank < sorted.size(); ++rank) {
    if (sorted[rank] <= rate * (rank + 1.0) / sorted.size()) cut = sorted[rank];
  }
  std::vector<bool> found;
  for (const double p_value : p_values) found.push_back(p_value <= cut);
  return found;
}

double binomial_lower_tail(int hits, int trials, double chance) {
  double log_term = trials * std::log1p(-chance);
  double total = 0;
  for (int count = 0; count <= hits; ++count) {
    total += std::exp(log_term);
    log_term += std::log((trials - count) / (count + 1.0)) + logit(chance);
  }
  return std::min(total, 1.0);
}

double bias_p_value(std::span<const double> errors, double tolerance) {
  const auto count = std::ssize(errors);
  const Eigen::ArrayXd values = Eigen::ArrayXd::Map(errors.data(), count);
  const double variance = std::max((values - values.mean()).square().mean(), 1.0);
  const double excess = (std::abs(values.mean()) - tolerance) / std::sqrt(variance / count);
  return std::min(2 * normal_cdf(-excess), 1.0);
}

}  // namespace fewrun
