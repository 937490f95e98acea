#include "methods/curves/score_posterior.hpp"

#include <algorithm>

#include "math/distributions.hpp"
#include "math/kernels.hpp"

namespace fewrun {

ScorePosterior::ScorePosterior(const ScoreGrid& grid, const Eigen::ArrayXd& prior)
    : grid_(&grid),
      log_weights_(prior.log()),
      pulls_(Eigen::MatrixXd::Zero(grid.loadings.cols(), ScoreGrid::nodes)),
      coordinates_(pulls_),
      covariance_(Eigen::MatrixXd::Identity(pulls_.rows(), pulls_.rows())),
      passes_(grid.passes),
      noise_(grid.noise),
      exposure_(grid.exposure) {}

void ScorePosterior::observe(int task, double score) {
  auto seen = std::ranges::find(seen_, task, &SeenTask::task);
  if (seen == seen_.end()) {
    seen = seen_.insert(seen, {.task = task});
  } else {
    account(*seen, -1);
  }
  seen->mean += (score - seen->mean) / ++seen->trials;
  account(*seen, 1);
}

void ScorePosterior::account(const SeenTask& seen, double sign) {
  const Eigen::ArrayXf chance = grid_->chances.row(seen.task);
  const Eigen::ArrayXd spread = grid_->spreads.row(seen.task).cast<double>();
  const Eigen::ArrayXd surprise = seen.mean - chance.cast<double>();
  const Eigen::VectorXd loading = grid_->loadings.row(seen.task).cast<double>();
  const double own_noise = grid_->own_noise[seen.task];

  const double weight = sign * trials_weight(seen.trials, trial_correlation) / grid_->dispersion;
  if (seen.mean > 0) log_weights_ += weight * seen.mean * chance.log().cast<double>();
  if (seen.mean < 1) log_weights_ += weight * (1 - seen.mean) * (1 - chance).log().cast<double>();

  // A Kalman update, with one gain for all nodes.
  const double precision = sign / own_noise;
  const Eigen::RowVectorXd residual = (surprise / spread).min(residual_limit).max(-residual_limit);
  const Eigen::VectorXd reach = covariance_ * loading;
  const Eigen::VectorXd gain = reach / (1 / precision + loading.dot(reach));
  const Eigen::RowVectorXd innovation = residual - loading.transpose() * coordinates_;
  coordinates_.noalias() += gain * innovation;
  covariance_.noalias() -= gain * reach.transpose();
  pulls_.noalias() += (precision * loading) * residual;

  const double persistence = grid_->persistence;
  const double settled = sign * persistence * trials_weight(seen.trials, persistence);
  passes_ += settled * surprise;
  noise_ -= settled * own_noise * (chance * (1 - chance)).cast<double>();
  exposure_.noalias() -= (settled * loading) * spread.matrix().transpose();
}

Eigen::VectorXf ScorePosterior::node_weights() const {
  // The second term gives back the part of the misfit that shared factors explain.
  const Eigen::ArrayXd logs =
      log_weights_ + 0.5 * pulls_.cwiseProduct(coordinates_).colwise().sum().transpose().array();
  return softmax((logs - logs.maxCoeff()).cast<float>());
}

Eigen::ArrayXd ScorePosterior::node_passes() const {
  return passes_ + exposure_.cwiseProduct(coordinates_).colwise().sum().transpose().array();
}

Eigen::ArrayXf ScorePosterior::factor_effect(const Eigen::VectorXd& coordinates) const {
  return combine_columns(grid_->loadings, coordinates.cast<float>());
}

ScoreMoments ScorePosterior::moments() const {
  Eigen::ArrayXd weights = node_weights().cast<double>();
  weights /= weights.sum();
  const Eigen::ArrayXd passes = node_passes();
  const double mean = (weights * passes).sum();
  const Eigen::VectorXd exposure = exposure_ * weights.matrix();
  // The score may lie anywhere between two nodes.
  const Eigen::Index steps = ScoreGrid::nodes - 1;
  const double coarseness =
      (weights.head(steps) * (passes.tail(steps) - passes.head(steps)).square()).sum() / 12;
  const double variance =
      (weights * (passes - mean).square()).sum() + coarseness +
      exposure.dot(covariance_ * exposure) +
      grid_->persistence * grid_->dispersion * std::max((weights * noise_).sum(), 0.0);
  return {std::clamp(mean / grid_->tasks(), 0.0, 1.0), variance / square(grid_->tasks())};
}

Eigen::ArrayXf ScorePosterior::expected_scores() const { return expected_scores(node_weights()); }

Eigen::ArrayXf ScorePosterior::expected_scores(const Eigen::VectorXf& weights) const {
  return bent_chances(combine_columns(grid_->chances, weights),
                      factor_effect(coordinates_ * weights.cast<double>()));
}

Eigen::VectorXd ScorePosterior::mean_coordinates() const {
  return (grid_->usual_coordinates + coordinates_) * node_weights().cast<double>();
}

Eigen::ArrayXf ScorePosterior::variance_reductions() const {
  const Eigen::VectorXf weights = node_weights();
  const Eigen::ArrayXd shares = weights.cast<double>();
  const Eigen::ArrayXd passes = node_passes();
  const Eigen::VectorXd leverage = shares * (passes - (shares * passes).sum());

  // A run's covariance with the total: through the node, through the factors, and by its own count.
  const Eigen::ArrayXf expected = expected_scores(weights);
  const Eigen::ArrayXf variance = expected * (1 - expected);
  const Eigen::ArrayXf covariance =
      combine_columns(grid_->chances, leverage.cast<float>()).array() +
      combine_columns(grid_->spreads, weights).array() *
          factor_effect(coordinates_ * leverage + covariance_ * (exposure_ * shares.matrix())) +
      static_cast<float>(grid_->persistence) * grid_->own_noise * variance;
  return covariance.square() / variance.max(0.01F);
}

Eigen::ArrayXf ScorePosterior::fisher_information() const {
  return (grid_->slopes * combine_columns(grid_->spreads, node_weights()).array()).square();
}

}  // namespace fewrun
