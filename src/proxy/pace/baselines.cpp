#include "proxy/pace/baselines.hpp"

#include <algorithm>
#include <numeric>

#include "math/linear_algebra.hpp"

namespace fewrun::pace {
namespace {

constexpr int penalty_count = 8;

/// A regression of the target on candidate instances, each centred on its mean over a pool.
struct CentredProblem {
  const Pool* pool;
  std::vector<int> instances;
  Eigen::MatrixXd features;
  Eigen::VectorXd target;
  int budget;

  /// The columns of the `budget` greatest merits.
  [[nodiscard]] std::vector<int> best_columns(const Eigen::VectorXd& merit) const {
    std::vector<int> columns = pool->ranking(instances, merit, budget);
    for (int& column : columns) {
      column = static_cast<int>(std::ranges::lower_bound(instances, column) - instances.begin());
    }
    return columns;
  }
};

Eigen::VectorXd line_weights(const CentredProblem& problem, const std::vector<int>& columns) {
  Eigen::VectorXd weights = Eigen::VectorXd::Zero(problem.features.cols());
  weights(columns).setOnes();
  const Eigen::VectorXd total = problem.features * weights;
  const double sum_squares = total.squaredNorm();
  return weights * (sum_squares < 1e-12 ? 0 : total.dot(problem.target) / sum_squares);
}

/// The weights at each penalty, halving from the least that zeroes them all. A solution with more
/// non-zero weights than the budget is replaced by the one before it.
Eigen::MatrixXd lasso_path(const CentredProblem& problem) {
  Eigen::MatrixXd path = Eigen::MatrixXd::Zero(problem.features.cols(), penalty_count);
  Eigen::VectorXd weights = path.col(0);
  const Eigen::VectorXd covariance = problem.features.transpose() * problem.target;
  double penalty = covariance.cwiseAbs().maxCoeff();
  for (int step = 1; step < penalty_count; ++step) {
    descend_lasso(problem.features, problem.target, penalty /= 2, weights);
    const bool affordable = (weights.array() != 0).count() <= problem.budget;
    path.col(step) = affordable ? weights : Eigen::VectorXd(path.col(step - 1));
  }
  return path;
}

/// The penalty is `share` times the mean squared length of a system's row.
Eigen::VectorXd ridge_weights(const Eigen::MatrixXd& features, Eigen::MatrixXd gram,
                              const Eigen::VectorXd& target, double share) {
  gram.diagonal().array() += share * gram.diagonal().mean() + 1e-12;
  const Eigen::VectorXd dual = solve_positive_definite(gram, target);
  return features.transpose() * dual;
}

Eigen::MatrixXd ridge_path(const CentredProblem& problem) {
  Eigen::MatrixXd path = Eigen::MatrixXd::Zero(problem.features.cols(), penalty_count);
  const Eigen::MatrixXd gram = problem.features * problem.features.transpose();
  for (int step = 0; step < penalty_count; ++step) {
    const double share = 30 * std::pow(3, -step);
    const std::vector<int> columns = problem.best_columns(
        ridge_weights(problem.features, gram, problem.target, share).cwiseAbs());
    const Eigen::MatrixXd kept = problem.features(Eigen::placeholders::all, columns);
    path.col(step)(columns) = ridge_weights(kept, kept * kept.transpose(), problem.target, share);
  }
  return path;
}

/// The weights, with a row for each instance and a column for each penalty (one for a line).
Eigen::MatrixXd baseline_weights(Baseline baseline, const CentredProblem& problem, Random random) {
  if (baseline == Baseline::lasso) return lasso_path(problem);
  if (baseline == Baseline::ridge) return ridge_path(problem);
  std::vector<int> columns(problem.instances.size());
  std::iota(columns.begin(), columns.end(), 0);
  if (baseline == Baseline::line_all) return line_weights(problem, columns);

  Eigen::VectorXd merit(columns.size());
  for (const int column : columns) {
    const int instance = problem.instances[column];
    merit[column] = baseline == Baseline::line_best ? problem.pool->correlation(instance)
                                                    : random.fork(instance).uniform();
  }
  return line_weights(problem, problem.best_columns(merit));
}

/// The predictions, with a row for each of the cohort's systems and a column for each penalty.
Eigen::MatrixXd baseline_scores(Baseline baseline, const Pool& pool, const Cohort& cohort,
                                int budget, Random random) {
  const double mean = pool.target().mean();
  CentredProblem problem{.pool = &pool,
                         .instances = pool.informative(cohort.instances),
                         .target = pool.target().array() - mean,
                         .budget = budget};
  if (baseline == Baseline::mean || problem.instances.empty()) {
    const bool penalised = baseline == Baseline::lasso || baseline == Baseline::ridge;
    return Eigen::MatrixXd::Constant(std::ssize(cohort.systems), penalised ? penalty_count : 1,
                                     mean);
  }
  problem.features = pool.filled(problem.instances);
  const Eigen::RowVectorXd centres = problem.features.colwise().mean();
  problem.features.rowwise() -= centres;
  const Eigen::MatrixXd new_systems =
      pool.data().sources(cohort.systems, problem.instances).rowwise() - centres;
  const Eigen::MatrixXd shifts = new_systems * baseline_weights(baseline, problem, random);
  return (shifts.array() + mean).max(0).min(1);
}

/// Soft-thresholds one weight given the others. Returns the squared change in the fitted values.
double update_lasso_weight(const Eigen::Ref<const Eigen::VectorXd>& feature, double squared_norm,
                           double penalty, double& weight, Eigen::VectorXd& residual) {
  const double covariance = feature.dot(residual) + squared_norm * weight;
  const double excess = std::abs(covariance) - penalty;
  const double change =
      (excess > 0 ? std::copysign(excess, covariance) / squared_norm : 0) - weight;
  if (change == 0) return 0;
  weight += change;
  residual -= change * feature;
  return squared_norm * change * change;
}

}  // namespace

void descend_lasso(const Eigen::MatrixXd& features, const Eigen::VectorXd& target, double penalty,
                   Eigen::VectorXd& weights) {
  const Eigen::VectorXd squared_norms = features.colwise().squaredNorm();
  const double tolerance = 1e-9 * target.squaredNorm();
  Eigen::VectorXd residual = target - features * weights;
  std::vector<int> active;
  for (int column = 0; column < weights.size(); ++column) {
    if (weights[column] != 0) active.push_back(column);
  }
  // An active-set method: converge on the few active weights, then admit the instance whose
  // gradient is steepest, until none exceeds the penalty.
  for (int admitted = 0; admitted < 4 * features.rows(); ++admitted) {
    for (int sweep = 0; sweep < 500; ++sweep) {
      double gain = 0;
      for (const int column : active) {
        gain += update_lasso_weight(features.col(column), squared_norms[column], penalty,
                                    weights[column], residual);
      }
      if (gain <= tolerance) break;
    }
    Eigen::VectorXd covariance = features.transpose() * residual;
    covariance(active).setZero();
    int steepest = 0;
    if (covariance.cwiseAbs().maxCoeff(&steepest) <= 1.001 * penalty) return;
    active.push_back(steepest);
  }
}

std::vector<Forecast> baseline_forecasts(Baseline baseline, const Training& training,
                                         const Cohort& cohort, int budget, Random random) {
  const Eigen::MatrixXd scores = baseline_scores(baseline, training.pool, cohort, budget, random);
  Eigen::MatrixXd errors(training.pool.target().size(), scores.cols());
  Eigen::Index row = 0;
  for (const InnerFold& fold : training.folds) {
    for (const Cohort& inner : fold.held_out) {
      const Eigen::VectorXd truth = fold.pool.data().labels.score(inner.systems);
      errors.middleRows(row, truth.size()) =
          baseline_scores(baseline, fold.pool, inner, budget, random).colwise() - truth;
      row += truth.size();
    }
  }
  const int setting = first_argmin(errors.cwiseAbs().colwise().sum());
  const std::span<const double> its_errors(errors.col(setting).data(), errors.rows());
  std::vector<Forecast> forecasts;
  for (const double score : scores.col(setting)) {
    forecasts.push_back(forecast_with_errors(score, its_errors, training.pool));
  }
  return forecasts;
}

}  // namespace fewrun::pace
