#include "methods/curves/score_posterior.hpp"

#include <algorithm>

#include "math/distributions.hpp"
#include "math/kernels.hpp"

namespace fewrun {

ScorePosterior::ScorePosterior(const ScoreGrid& grid, const Eigen::ArrayXd& prior)
    : grid_(&grid),
      log_weights_(prior.log()),
      projected_residuals_(Eigen::MatrixXd::Zero(grid.loadings.cols(), ScoreGrid::nodes)),
      factor_means_(projected_residuals_),
      covariance_(
          Eigen::MatrixXd::Identity(projected_residuals_.rows(), projected_residuals_.rows())),
      passes_(grid.passes),
      noise_(grid.noise),
      total_loadings_(grid.total_loadings) {}

void ScorePosterior::observe(int task, double score) {
  auto seen = std::ranges::find(seen_, task, &SeenTask::task);
  if (seen == seen_.end()) {
    seen = seen_.insert(seen, {.task = task});
  } else {
    update(*seen, -1);
  }
  seen->mean += (score - seen->mean) / ++seen->trials;
  update(*seen, 1);
}

void ScorePosterior::update(const SeenTask& seen, double sign) {
  const Eigen::ArrayXf chance = grid_->chances.row(seen.task);
  const Eigen::ArrayXd sd = grid_->outcome_sds.row(seen.task).cast<double>();
  const Eigen::ArrayXd raw_residual = seen.mean - chance.cast<double>();
  const Eigen::VectorXd loading = grid_->loadings.row(seen.task).cast<double>();
  const double uniqueness = grid_->uniqueness[seen.task];

  const double weight = sign * trials_weight(seen.trials, trial_correlation) / grid_->dispersion;
  if (seen.mean > 0) log_weights_ += weight * seen.mean * chance.log().cast<double>();
  if (seen.mean < 1) log_weights_ += weight * (1 - seen.mean) * (1 - chance).log().cast<double>();

  // A Kalman update, with one gain for all nodes.
  const double precision = sign / uniqueness;
  const Eigen::RowVectorXd residual = (raw_residual / sd).min(residual_limit).max(-residual_limit);
  const Eigen::VectorXd cross_covariance = covariance_ * loading;
  const Eigen::VectorXd gain = cross_covariance / (1 / precision + loading.dot(cross_covariance));
  const Eigen::RowVectorXd innovation = residual - loading.transpose() * factor_means_;
  factor_means_.noalias() += gain * innovation;
  covariance_.noalias() -= gain * cross_covariance.transpose();
  projected_residuals_.noalias() += (precision * loading) * residual;

  const double persistence = grid_->persistence;
  const double revealed_share = sign * persistence * trials_weight(seen.trials, persistence);
  passes_ += revealed_share * raw_residual;
  noise_ -= revealed_share * uniqueness * (chance * (1 - chance)).cast<double>();
  total_loadings_.noalias() -= (revealed_share * loading) * sd.matrix().transpose();
}

Eigen::VectorXf ScorePosterior::node_weights() const {
  // The second term credits each node with the part of its residuals that the factors explain.
  const Eigen::ArrayXd logs =
      log_weights_ +
      0.5 * projected_residuals_.cwiseProduct(factor_means_).colwise().sum().transpose().array();
  return softmax((logs - logs.maxCoeff()).cast<float>());
}

Eigen::ArrayXd ScorePosterior::node_passes() const {
  return passes_ + total_loadings_.cwiseProduct(factor_means_).colwise().sum().transpose().array();
}

Eigen::ArrayXf ScorePosterior::factor_effect(const Eigen::VectorXd& factor_scores) const {
  return combine_columns(grid_->loadings, factor_scores.cast<float>());
}

ScoreMoments ScorePosterior::moments() const {
  Eigen::ArrayXd weights = node_weights().cast<double>();
  weights /= weights.sum();
  const Eigen::ArrayXd passes = node_passes();
  const double mean = (weights * passes).sum();
  const Eigen::VectorXd total_loadings = total_loadings_ * weights.matrix();
  // The score may lie anywhere within a grid step, which adds a uniform distribution's variance.
  const Eigen::Index steps = ScoreGrid::nodes - 1;
  const double grid_variance =
      (weights.head(steps) * (passes.tail(steps) - passes.head(steps)).square()).sum() / 12;
  const double variance =
      (weights * (passes - mean).square()).sum() + grid_variance +
      total_loadings.dot(covariance_ * total_loadings) +
      grid_->persistence * grid_->dispersion * std::max((weights * noise_).sum(), 0.0);
  return {std::clamp(mean / grid_->tasks(), 0.0, 1.0), variance / square(grid_->tasks())};
}

Eigen::ArrayXf ScorePosterior::expected_scores() const { return expected_scores(node_weights()); }

Eigen::ArrayXf ScorePosterior::expected_scores(const Eigen::VectorXf& weights) const {
  return shifted_chances(combine_columns(grid_->chances, weights),
                         factor_effect(factor_means_ * weights.cast<double>()));
}

Eigen::VectorXd ScorePosterior::mean_factor_scores() const {
  return (grid_->prior_factor_scores + factor_means_) * node_weights().cast<double>();
}

Eigen::ArrayXf ScorePosterior::variance_reductions() const {
  const Eigen::VectorXf weights = node_weights();
  const Eigen::ArrayXd shares = weights.cast<double>();
  const Eigen::ArrayXd passes = node_passes();
  const Eigen::VectorXd weighted_deviations = shares * (passes - (shares * passes).sum());

  // An outcome covaries with the total in three ways: through the node, through the factors, and
  // because it is itself part of the total.
  const Eigen::ArrayXf expected = expected_scores(weights);
  const Eigen::ArrayXf variance = expected * (1 - expected);
  const Eigen::ArrayXf covariance =
      combine_columns(grid_->chances, weighted_deviations.cast<float>()).array() +
      combine_columns(grid_->outcome_sds, weights).array() *
          factor_effect(factor_means_ * weighted_deviations +
                        covariance_ * (total_loadings_ * shares.matrix())) +
      static_cast<float>(grid_->persistence) * grid_->uniqueness * variance;
  return covariance.square() / variance.max(0.01F);
}

Eigen::ArrayXf ScorePosterior::fisher_information() const {
  return (grid_->slopes * combine_columns(grid_->outcome_sds, node_weights()).array()).square();
}

}  // namespace fewrun
