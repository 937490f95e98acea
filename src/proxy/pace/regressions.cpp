#include "proxy/pace/regressions.hpp"

#include <algorithm>
#include <cmath>

#include "math/linear_algebra.hpp"

namespace fewrun::pace {
namespace {

constexpr int penalty_count = 8;

/// A regression of the target on some instances, each centred on its mean over a pool.
struct CentredProblem {
  CentredProblem(const Pool& pool, std::span<const int> instances)
      : features(pool.filled(instances)),
        centres(features.colwise().mean()),
        target(pool.target().array() - pool.target().mean()) {
    features.rowwise() -= centres;
  }

  Eigen::MatrixXd features;
  Eigen::RowVectorXd centres;
  Eigen::VectorXd target;
};

Eigen::VectorXd line_weights(const CentredProblem& problem) {
  const Eigen::VectorXd total = problem.features.rowwise().sum();
  const double sum_squares = total.squaredNorm();
  return Eigen::VectorXd::Constant(
      problem.features.cols(), sum_squares < 1e-12 ? 0 : total.dot(problem.target) / sum_squares);
}

/// The weights at each penalty, halving from the least that zeroes them all, and whether all
/// converged.
std::pair<Eigen::MatrixXd, bool> lasso_path(const CentredProblem& problem) {
  Eigen::MatrixXd path = Eigen::MatrixXd::Zero(problem.features.cols(), penalty_count);
  Eigen::VectorXd weights = path.col(0);
  const Eigen::VectorXd covariance = problem.features.transpose() * problem.target;
  double penalty = covariance.cwiseAbs().maxCoeff();
  bool converged = true;
  for (int step = 1; step < penalty_count; ++step) {
    converged &= descend_lasso(problem.features, problem.target, penalty /= 2, weights);
    path.col(step) = weights;
  }
  return {path, converged};
}

/// The penalty is `share` times the mean squared length of a system's row.
Eigen::VectorXd ridge_weights(const CentredProblem& problem, double share) {
  Eigen::MatrixXd gram = problem.features * problem.features.transpose();
  gram.diagonal().array() += share * gram.diagonal().mean() + 1e-12;
  const Eigen::VectorXd dual = solve_positive_definite(gram, problem.target);
  return problem.features.transpose() * dual;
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

bool descend_lasso(const Eigen::MatrixXd& features, const Eigen::VectorXd& target, double penalty,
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
  for (int admitted = 0; admitted < 20 * features.rows(); ++admitted) {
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
    if (covariance.cwiseAbs().maxCoeff(&steepest) <= 1.001 * penalty) return true;
    active.push_back(steepest);
  }
  return false;
}

LinearPredictor::LinearPredictor(Regression regression, const Pool& pool,
                                 std::vector<int> instances)
    : instances_(std::move(instances)), mean_(pool.target().mean()) {
  const CentredProblem problem(pool, instances_);
  const bool is_penalised = regression == Regression::lasso || regression == Regression::ridge;
  centres_ = problem.centres;
  weights_.setZero(std::ssize(instances_), is_penalised ? penalty_count : 1);
  if (instances_.empty()) return;
  if (regression == Regression::line) weights_ = line_weights(problem);
  if (regression == Regression::lasso) std::tie(weights_, converged_) = lasso_path(problem);
  for (int step = 0; regression == Regression::ridge && step < penalty_count; ++step)
    weights_.col(step) = ridge_weights(problem, 30 * std::pow(3, -step));
}

Eigen::RowVectorXd LinearPredictor::readouts(const Scores& scores) const {
  const Eigen::RowVectorXd centred = scores(instances_) - centres_;
  return ((centred * weights_).array() + mean_).max(0).min(1);
}

std::vector<int> ridge_ranking(const Pool& pool, std::span<const int> candidates) {
  return pool.ranking(candidates, ridge_weights({pool, candidates}, 1).cwiseAbs(),
                      static_cast<int>(candidates.size()));
}

std::vector<int> lasso_entrants(const Pool& pool, std::span<const int> candidates) {
  if (candidates.empty()) return {};
  const Eigen::MatrixXd path = lasso_path({pool, candidates}).first;
  std::vector<int> entrants;
  for (const auto& weights : path.colwise()) {
    const auto active = static_cast<int>((weights.array() != 0).count());
    for (const int instance : pool.ranking(candidates, weights.cwiseAbs(), active)) {
      if (!std::ranges::contains(entrants, instance)) entrants.push_back(instance);
    }
  }
  return entrants;
}

}  // namespace fewrun::pace
