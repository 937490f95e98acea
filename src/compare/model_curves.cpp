#include "compare/model_curves.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "math/distributions.hpp"
#include "methods/method.hpp"

namespace fewrun {
namespace {

constexpr std::array probe_abilities{-1.6, -0.8, 0.0, 0.8, 1.6};
constexpr int probe_tasks = 40;

double bounded_logit(double chance) { return logit(std::clamp(chance, 1e-4, 1 - 1e-4)); }

std::vector<TaskCurve> pass_rate_curves(const Calibration& calibration) {
  std::vector<TaskCurve> curves;
  curves.reserve(calibration.tasks.size());
  for (const TaskSummary& task : calibration.tasks) {
    curves.push_back({logit(std::clamp(task.pass_rate.value_or(0.5), 0.02, 0.98))});
  }
  return curves;
}

/// The model's predictions for a synthetic system of this ability; empty if it has no task model.
/// Odd tasks are predicted from even ones and even from odd, so no task predicts itself.
std::vector<double> probed_chances(const Model& model, std::span<const TaskCurve> curves,
                                   double probe_ability) {
  const int tasks = static_cast<int>(curves.size());
  std::vector<double> chances(tasks);
  for (const int parity : {0, 1}) {
    const std::unique_ptr<Estimator> estimator = model.start({});
    for (int task = 1 - parity; task < tasks; task += 2 * std::max(1, tasks / 2 / probe_tasks)) {
      estimator->observe({.task = task, .score = curves[task].chance(probe_ability)});
    }
    const std::vector<double> expected = estimator->expected_scores();
    if (expected.empty()) return {};
    for (int task = parity; task < tasks; task += 2) chances[task] = expected[task];
  }
  return chances;
}

/// Weighted least squares on the logits. The weights p * (1 - p) favour chances near a half.
TaskCurve curve_through(std::span<const double> abilities, std::span<const double> logits) {
  double total = 0;
  double mean_x = 0;
  double mean_y = 0;
  double mean_xx = 0;
  double mean_xy = 0;
  for (std::size_t at = 0; at < abilities.size(); ++at) {
    const double chance = sigmoid(logits[at]);
    const double weight = chance * (1 - chance);
    total += weight;
    mean_x += weight * abilities[at];
    mean_y += weight * logits[at];
    mean_xx += weight * abilities[at] * abilities[at];
    mean_xy += weight * abilities[at] * logits[at];
  }
  for (double* mean : {&mean_x, &mean_y, &mean_xx, &mean_xy}) *mean /= total;
  const double slope =
      std::clamp((mean_xy - mean_x * mean_y) / (mean_xx - mean_x * mean_x), 0.1, 4.0);
  return {mean_y - slope * mean_x, slope};
}

}  // namespace

std::vector<TaskCurve> model_curves(const Calibration& calibration) {
  std::vector<TaskCurve> curves = pass_rate_curves(calibration);
  std::vector<std::vector<double>> logits;  // By probe, then task.
  std::vector<double> abilities;
  for (const double probe_ability : probe_abilities) {
    auto& row = logits.emplace_back(probed_chances(*calibration.model, curves, probe_ability));
    if (row.empty()) return curves;
    std::ranges::transform(row, row.begin(), bounded_logit);
    abilities.push_back(std::accumulate(row.begin(), row.end(), 0.0) / std::ssize(row));
  }
  // Slopes cannot be estimated from a model whose predictions hardly respond to the scores.
  if (abilities.back() - abilities.front() < 0.2) return curves;
  const double typical = abilities[abilities.size() / 2];
  for (double& ability : abilities) ability -= typical;

  std::array<double, probe_abilities.size()> column{};
  for (std::size_t task = 0; task < curves.size(); ++task) {
    for (std::size_t probe = 0; probe < column.size(); ++probe) column[probe] = logits[probe][task];
    curves[task] = curve_through(abilities, column);
  }
  return curves;
}

}  // namespace fewrun
