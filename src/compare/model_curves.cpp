#include "compare/model_curves.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "math/distributions.hpp"
#include "methods/method.hpp"

namespace fewrun {
namespace {

constexpr std::array probe_strengths{-1.6, -0.8, 0.0, 0.8, 1.6};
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

/// What the model expects of a system of this strength. Odd tasks are predicted from even ones and
/// even from odd, so that no task's made-up result comes back as its own prediction.
std::vector<double> probed_chances(const Model& model, std::span<const TaskCurve> plain,
                                   double strength) {
  const int tasks = static_cast<int>(plain.size());
  std::vector<double> chances(tasks);
  for (const int parity : {0, 1}) {
    const std::unique_ptr<Estimator> estimator = model.start({});
    for (int task = 1 - parity; task < tasks; task += 2 * std::max(1, tasks / 2 / probe_tasks)) {
      estimator->observe({.task = task, .score = plain[task].chance(strength)});
    }
    const std::vector<double> expected = estimator->expected_scores();
    if (expected.empty()) return {};
    for (int task = parity; task < tasks; task += 2) chances[task] = expected[task];
  }
  return chances;
}

/// Least squares on log-odds, trusting chances near a half the most.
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
  for (const double strength : probe_strengths) {
    auto& row = logits.emplace_back(probed_chances(*calibration.model, curves, strength));
    if (row.empty()) return curves;
    std::ranges::transform(row, row.begin(), bounded_logit);
    abilities.push_back(std::accumulate(row.begin(), row.end(), 0.0) / std::ssize(row));
  }
  // A model that hardly moves with the results has no slopes to give.
  if (abilities.back() - abilities.front() < 0.2) return curves;
  const double typical = abilities[abilities.size() / 2];
  for (double& ability : abilities) ability -= typical;

  std::array<double, probe_strengths.size()> column{};
  for (std::size_t task = 0; task < curves.size(); ++task) {
    for (std::size_t probe = 0; probe < column.size(); ++probe) column[probe] = logits[probe][task];
    curves[task] = curve_through(abilities, column);
  }
  return curves;
}

}  // namespace fewrun
