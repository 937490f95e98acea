#include "methods/curves/score_grid.hpp"

#include <algorithm>
#include <numbers>

#include "math/distributions.hpp"

namespace fewrun {
namespace {

/// No task is a certain pass or a certain failure.
constexpr float least_chance = 0.003F;
/// A new system follows the references' order of difficulty less closely than they do themselves,
/// so this share of each chance is replaced by the mean chance over all tasks.
constexpr float lapse = 0.06F;

/// The curves' chances at this score, with the log odds shifted until the mean chance is the score.
Eigen::ArrayXf chances_for_score(const TaskCurves& curves, double score) {
  Eigen::ArrayXf log_odds = curves.log_odds(logit_of_score(score, curves.table.rows()));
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

/// The loadings of a factor that stretches or shrinks the gap between easy and hard tasks. That gap
/// is uncertain for a new system, most of all with few references. The factor widens the interval,
/// and makes task choice cover both easy and hard tasks.
Eigen::VectorXf difficulty_loadings(const CurveModel& model) {
  Eigen::ArrayXf ease = model.curves.table.col(TaskCurves::intercept);
  ease -= ease.mean();
  const float references = model.weights.sum();
  const float variance = std::max(0.01F + 0.15F / references, 0.7F / (references * references));
  return ease * std::sqrt(std::min(variance, 0.3F) / (ease.square().mean() + 0.01F));
}

/// Node by reference: a Gaussian kernel on the arcsine scale, times the reference's weight.
Eigen::MatrixXf reference_kernel(const CurveModel& model, const Eigen::ArrayXd& arcsines) {
  const Eigen::ArrayXf reference_arcsines =
      model.scores.unaryExpr([](float score) { return static_cast<float>(arcsine_of(score)); });
  const float spread = std::sqrt((reference_arcsines - reference_arcsines.mean()).square().mean());
  const float bandwidth = 0.4F * std::max(spread, 0.09F);
  Eigen::MatrixXf kernel(arcsines.size(), reference_arcsines.size());
  for (Eigen::Index system = 0; system < reference_arcsines.size(); ++system) {
    const Eigen::ArrayXf distances =
        (arcsines.cast<float>() - reference_arcsines[system]) / bandwidth;
    kernel.col(system) = model.weights[system] * (-0.5F * distances.square()).max(-30).exp();
  }
  return kernel;
}

}  // namespace

double score_from_arcsine(double arcsine) {
  return square(std::sin(std::clamp(arcsine, 0.0, std::numbers::pi / 2)));
}

ScoreGrid::ScoreGrid(const CurveModel& model, std::optional<int> like)
    : arcsines(Eigen::ArrayXd::LinSpaced(nodes, 0.5, nodes - 0.5) * (std::numbers::pi / 2 / nodes)),
      chances(model.curves.table.rows(), nodes),
      outcome_sds(tasks(), nodes),
      loadings(tasks(), model.factors.loadings.cols() + 1),
      slopes(model.curves.table.col(TaskCurves::slope)),
      persistence(model.persistence),
      dispersion(model.dispersion) {
  const ResidualFactors& factors = model.factors;
  loadings.leftCols(factors.loadings.cols()) = factors.loadings;
  loadings.rightCols(1) = difficulty_loadings(model);
  uniqueness = (1 - loadings.rowwise().squaredNorm().array()).max(0.3F);

  const Eigen::MatrixXf kernel = reference_kernel(model, arcsines);
  const Eigen::ArrayXf density = kernel.rowwise().sum();
  const double flat_share = std::max(0.08, 3.0 / (3 + model.weights.sum()));
  population = (1 - flat_share) * (density / density.sum()).cast<double>() + flat_share / nodes;

  // Each node's prior factor scores are a shrunken local mean of the references'.
  Eigen::MatrixXf local_means = kernel * factors.factor_scores;
  local_means.array().colwise() /= density + 3;
  if (like) local_means = (0.4F * local_means).rowwise() + factors.factor_scores.row(*like);
  prior_factor_scores.setZero(loadings.cols(), nodes);
  prior_factor_scores.topRows(local_means.cols()) = local_means.transpose().cast<double>();
  const Eigen::MatrixXf shifts = factors.loadings * local_means.transpose();
  for (int node = 0; node < nodes; ++node) {
    const Eigen::ArrayXf plain =
        chances_for_score(model.curves, score_from_arcsine(arcsines[node]));
    const Eigen::ArrayXf shifted = shifted_chances(plain, shifts.col(node));
    chances.col(node) =
        ((1 - lapse) * shifted + lapse * shifted.mean()).max(least_chance).min(1 - least_chance);
    outcome_sds.col(node) = outcome_sd(chances.col(node));
  }

  passes = chances.cast<double>().colwise().sum();
  noise = ((chances.array() * (1 - chances.array())).colwise() * uniqueness)
              .cast<double>()
              .colwise()
              .sum();
  total_loadings = Eigen::MatrixXf(loadings.transpose() * outcome_sds).cast<double>();
}

}  // namespace fewrun
