#include "methods/curves/score_grid.hpp"

#include <algorithm>
#include <numbers>

#include "math/distributions.hpp"

namespace fewrun {
namespace {

/// No task is a certain pass or a certain failure.
constexpr float least_chance = 0.003F;
/// A new system's outcomes follow the references' order of difficulty less closely than their own
/// do, so this share of each chance is the same for every task.
constexpr float lapse = 0.06F;

/// The curves at this score's standing, shifted so that their mean is the score itself.
Eigen::ArrayXf chances_for_score(const TaskCurves& curves, double score) {
  Eigen::ArrayXf log_odds = curves.log_odds(standing_of(score, curves.table.rows()));
  Eigen::ArrayXf chances = log_odds.logistic();
  for (int round = 0; round < 8; ++round) {
    const double mean = std::clamp<double>(chances.mean(), 1e-6, 1 - 1e-6);
    const double steepness = (chances * (1 - chances)).mean() / (mean * (1 - mean));
    const double shift = (logit(score) - logit(mean)) / std::max(steepness, 0.2);
    if (std::abs(shift) < 0.01) break;
    log_odds += static_cast<float>(std::clamp(shift, -2.0, 2.0));
    chances = log_odds.logistic();
  }
  return chances;
}

/// It is unsure how far apart easy and hard tasks are for a new system, most of all with few
/// references. As a factor, that doubt widens the interval and spreads the choice over both kinds.
Eigen::VectorXf difficulty_doubt(const CurveModel& model) {
  Eigen::ArrayXf ease = model.curves.table.col(TaskCurves::intercept);
  ease -= ease.mean();
  const float references = model.weights.sum();
  const float variance = std::max(0.01F + 0.15F / references, 0.7F / (references * references));
  return ease * std::sqrt(std::min(variance, 0.3F) / (ease.square().mean() + 0.01F));
}

/// Node by reference: how near each reference is to each node, times its weight.
Eigen::MatrixXf nearness(const CurveModel& model, const Eigen::ArrayXd& angles) {
  const Eigen::ArrayXf places =
      model.scores.unaryExpr([](float score) { return static_cast<float>(angle_of(score)); });
  const float spread = std::sqrt((places - places.mean()).square().mean());
  const float bandwidth = 0.4F * std::max(spread, 0.09F);
  Eigen::MatrixXf kernel(angles.size(), places.size());
  for (Eigen::Index system = 0; system < places.size(); ++system) {
    const Eigen::ArrayXf distances = (angles.cast<float>() - places[system]) / bandwidth;
    kernel.col(system) = model.weights[system] * (-0.5F * distances.square()).max(-30).exp();
  }
  return kernel;
}

}  // namespace

double score_at(double angle) {
  return square(std::sin(std::clamp(angle, 0.0, std::numbers::pi / 2)));
}

ScoreGrid::ScoreGrid(const CurveModel& model, std::optional<int> like)
    : angles(Eigen::ArrayXd::LinSpaced(nodes, 0.5, nodes - 0.5) * (std::numbers::pi / 2 / nodes)),
      chances(model.curves.table.rows(), nodes),
      spreads(tasks(), nodes),
      loadings(tasks(), model.factors.loadings.cols() + 1),
      slopes(model.curves.table.col(TaskCurves::slope)),
      persistence(model.persistence),
      dispersion(model.dispersion) {
  const ResidualFactors& factors = model.factors;
  loadings.leftCols(factors.loadings.cols()) = factors.loadings;
  loadings.rightCols(1) = difficulty_doubt(model);
  own_noise = (1 - loadings.rowwise().squaredNorm().array()).max(0.3F);

  const Eigen::MatrixXf kernel = nearness(model, angles);
  const Eigen::ArrayXf density = kernel.rowwise().sum();
  const double flat_share = std::max(0.08, 3.0 / (3 + model.weights.sum()));
  population = (1 - flat_share) * (density / density.sum()).cast<double>() + flat_share / nodes;

  // The quirks that references of about the same score share bend the curves there.
  Eigen::MatrixXf quirks = kernel * factors.coordinates;
  quirks.array().colwise() /= density + 3;
  if (like) quirks = (0.4F * quirks).rowwise() + factors.coordinates.row(*like);
  usual_coordinates.setZero(loadings.cols(), nodes);
  usual_coordinates.topRows(quirks.cols()) = quirks.transpose().cast<double>();
  const Eigen::MatrixXf bends = factors.loadings * quirks.transpose();
  for (int node = 0; node < nodes; ++node) {
    const Eigen::ArrayXf plain = chances_for_score(model.curves, score_at(angles[node]));
    const Eigen::ArrayXf bent = bent_chances(plain, bends.col(node));
    chances.col(node) =
        ((1 - lapse) * bent + lapse * bent.mean()).max(least_chance).min(1 - least_chance);
    spreads.col(node) = outcome_spread(chances.col(node));
  }

  passes = chances.cast<double>().colwise().sum();
  noise = ((chances.array() * (1 - chances.array())).colwise() * own_noise)
              .cast<double>()
              .colwise()
              .sum();
  exposure = Eigen::MatrixXf(loadings.transpose() * spreads).cast<double>();
}

}  // namespace fewrun
