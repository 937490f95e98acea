#include "methods/curves/task_curves.hpp"

#include <Eigen/LU>
#include <algorithm>
#include <cmath>

#include "math/kernels.hpp"

namespace fewrun {
namespace {

constexpr double intercept_prior_variance = 6;
constexpr double slope_prior_variance = 0.4;
/// The starting slope. The mean of all curves has slope 1 by definition, and averaging tasks of
/// different difficulty flattens it, so a single task is steeper.
constexpr double usual_slope = 1.4;
/// This is half of the probit approximation's pi / 8, since the priors already flatten the curve.
constexpr float flattening = 0.2F;

/// One damped Newton step towards a task's posterior mode; `prior` is (intercept, slope).
void step_curve(const LogisticSums& sums, const Eigen::Vector2d& prior, Eigen::MatrixXf& table,
                int task) {
  const Eigen::Vector2d precision(1 / intercept_prior_variance, 1 / slope_prior_variance);
  const Eigen::Vector2d now = table.row(task).head<2>().cast<double>();
  const Eigen::Matrix2d covariance = Eigen::Matrix2d{
      {sums.h + precision[0], sums.hx},
      {sums.hx, sums.hxx + precision[1]}}.inverse();
  const Eigen::Vector2d step =
      covariance * (Eigen::Vector2d(sums.r, sums.rx) - precision.cwiseProduct(now - prior));
  const Eigen::Vector2d next = now + step / std::max(1.0, step.lpNorm<Eigen::Infinity>() / 1.5);
  table.row(task) << next[0], next[1], covariance(0, 0), covariance(0, 1), covariance(1, 1);
}

float flattened_log_odds(const TaskCurves& curves, int task, float offset) {
  const auto row = curves.table.row(task);
  const float variance =
      row[TaskCurves::intercept_variance] +
      offset * (2 * row[TaskCurves::covariance] + offset * row[TaskCurves::slope_variance]);
  return (row[TaskCurves::intercept] + offset * row[TaskCurves::slope]) /
         std::sqrt(1 + flattening * std::max(variance, 0.F));
}

}  // namespace

Eigen::ArrayXf TaskCurves::log_odds(float score_logit) const {
  const float within = std::clamp(score_logit, lowest, highest);
  const Eigen::ArrayXf inside = Eigen::ArrayXf::NullaryExpr(
      table.rows(), [&](int task) { return flattened_log_odds(*this, task, within - centre); });
  const auto slopes = table.col(slope).array();
  return inside + (score_logit - within) * (slopes.max(0) + slopes.mean()) / 2;
}

TaskCurves fit_task_curves(std::span<const CellLine> by_system, int tasks,
                           const Eigen::VectorXf& score_logits,
                           const Eigen::VectorXf& system_weights) {
  TaskCurves curves{.table = Eigen::MatrixXf::Zero(tasks, TaskCurves::columns),
                    .centre = score_logits.dot(system_weights) / system_weights.sum(),
                    .lowest = score_logits.minCoeff(),
                    .highest = score_logits.maxCoeff()};
  const Eigen::VectorXf offsets = score_logits.array() - curves.centre;
  const std::vector<CellLine> by_task =
      lines_by_task(by_system, tasks, {system_weights.data(), by_system.size()});
  curves.table.col(TaskCurves::intercept).setConstant(curves.centre);
  curves.table.col(TaskCurves::slope).setConstant(usual_slope);

  for (int round = 0; round < 10; ++round) {
    const Eigen::Vector2d prior = curves.table.leftCols<2>().colwise().mean().cast<double>();
    for_line_ranges(by_task, [&](int first, int end) {
      std::vector<float> buffer;
      for (int task = first; task < end; ++task) {
        const CellLine& line = by_task[task];
        step_curve(sums_over_systems(line.gather(offsets, buffer), line.scores.data(),
                                     line.weights.data(), curves.table(task, TaskCurves::slope),
                                     curves.table(task, TaskCurves::intercept)),
                   prior, curves.table, task);
      }
    });
  }
  return curves;
}

std::vector<CellLine> curve_residuals(std::span<const CellLine> by_system, const TaskCurves& curves,
                                      const Eigen::VectorXf& score_logits) {
  std::vector<CellLine> residuals(by_system.size());
  for_line_ranges(by_system, [&](int first, int end) {
    for (int system = first; system < end; ++system) {
      const CellLine& line = by_system[system];
      const Eigen::ArrayXf chances = chances_at(curves, line.others, score_logits[system]);
      residuals[system] = {.others = line.others, .scores = line.scores};
      Eigen::Map<Eigen::ArrayXf> values(residuals[system].scores.data(), chances.size());
      values = ((values - chances) / outcome_sd(chances)).min(residual_limit).max(-residual_limit);
    }
  });
  return residuals;
}

Eigen::ArrayXf chances_at(const TaskCurves& curves, std::span<const int> tasks, float score_logit) {
  const Eigen::ArrayXf log_odds = Eigen::ArrayXf::NullaryExpr(std::ssize(tasks), [&](int place) {
    return flattened_log_odds(curves, tasks[place], score_logit - curves.centre);
  });
  return log_odds.logistic();
}

}  // namespace fewrun
