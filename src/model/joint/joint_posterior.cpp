#include "model/joint/joint_posterior.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "math/distributions.hpp"
#include "model/joint/series.hpp"

namespace fewrun {
namespace {

/// Scores that are known, and closer than this, tie.
constexpr float tie = 1e-4F;

/// The prior on a score that the explanations make together, as one normal.
NormalForecast pooled_prior(const CurvesCalibration& calibration) {
  const MixtureConstants& odds = calibration.constants.mixture;
  const double share = odds.stranger_weight / (1 + odds.stranger_weight + odds.group_weight +
                                               odds.few_crashes_weight + odds.many_crashes_weight);
  const NormalForecast usual = calibration.prior.usual();
  const NormalForecast stronger = calibration.prior.stronger();
  return {usual.mean, std::sqrt(std::lerp(square(usual.sd), square(stronger.sd), share) +
                                share * square(stronger.mean - usual.mean))};
}

double on_scale(double arcsine) { return std::clamp(arcsine, 0.0, std::numbers::pi / 2); }

Eigen::ArrayXXf as_scores(const Eigen::Ref<const Eigen::ArrayXXf>& arcsines) {
  return arcsines.max(0).min(std::numbers::pi_v<float> / 2).sin().square();
}

/// The mean score, for an arcsine that is normal.
double mean_score(double mean, double variance) {
  return (1 - std::cos(2 * on_scale(mean)) * std::exp(-2 * variance)) / 2;
}

/// The distribution of a sum of two scores, each times its sign.
MeanDistribution combination(std::span<const NormalPair> mixture, const Eigen::Vector2d& signs,
                             const MeanBounds& bounds) {
  constexpr double negligible_weight = 1e-5;
  std::vector<MeanMoments> parts;
  double total = 0;
  for (const auto& [weight, mean, covariance] : mixture) {
    if (weight < negligible_weight) continue;
    Eigen::Vector2d scores;
    for (const int side : {0, 1}) scores[side] = mean_score(mean[side], covariance(side, side));
    const Eigen::Vector2d slopes =
        2 * signs.array() * (scores.array() * (1 - scores.array())).sqrt();
    parts.push_back({weight, signs.dot(scores), slopes.dot(covariance * slopes)});
    total += weight;
  }
  for (MeanMoments& part : parts) part.weight /= total;
  return {parts, bounds};
}

MeanBounds between(const MeanBounds& first, const MeanBounds& second) {
  return {first.least - second.most(), first.range + second.range};
}

}  // namespace

Estimate summarise_draws(Eigen::ArrayXf draws, double level) {
  const double mean = draws.cast<double>().mean();
  const auto tail = static_cast<Eigen::Index>((1 - level) / 2 * draws.size());
  const auto ranked = [&](Eigen::Index place) -> double {
    std::ranges::nth_element(draws, draws.begin() + place);
    return draws[place];
  };
  return {mean, std::min(ranked(tail), mean), std::max(ranked(draws.size() - 1 - tail), mean),
          level};
}

std::vector<double> chances_highest(const Eigen::ArrayXXf& draws) {
  const Eigen::ArrayXf best = draws.rowwise().maxCoeff() - tie;
  Eigen::ArrayXd winners = Eigen::ArrayXd::Zero(draws.rows());
  for (const auto& own : draws.colwise()) winners += (own >= best).cast<double>();
  std::vector<double> chances;
  for (const auto& own : draws.colwise())
    chances.push_back(((own >= best).cast<double>() / winners).mean());
  return chances;
}

JointPosterior::JointPosterior(std::vector<std::shared_ptr<const OwnFit>> systems,
                               const Relation& relation, Random random)
    : systems_(std::move(systems)), random_(random) {
  const NormalForecast prior = pooled_prior(*own(0).calibration);
  measured_ = measure_scores(systems_, prior);
  if (!relation.levels.empty()) {
    draws_ = draw_factorial(measured_, relation.levels, random_);
  } else if (relation.is_series && size() > 2) {
    draws_ = draw_series(measured_, prior, random_);
  } else {
    candidates_.emplace(measured_, prior);
  }
}

const ScoreDraws& JointPosterior::draws() const {
  if (!draws_) draws_ = candidates_->draws(random_);
  return *draws_;
}

Eigen::ArrayXXf JointPosterior::mean_draws() const { return as_scores(draws().means); }

Score JointPosterior::of_interest(int system, Score asked) const {
  return own(system).is_over_reruns ? Score::over_reruns : asked;
}

MeanBounds JointPosterior::bounds(int system, Score score) const {
  const bool is_a_pass = score == Score::this_pass || own(system).reruns.fresh_share() == 0;
  return is_a_pass ? own(system).score.bounds() : MeanBounds();
}

Estimate JointPosterior::estimate_of(int system, Score score, double level) const {
  const MeanBounds possible = bounds(system, score);
  if (is_exact_pair())
    return combination(candidates_->pair(system, 1 - system, score), {1, 0}, possible)
        .estimate(level);
  const Eigen::ArrayXXf& arcsines = score == Score::this_pass ? draws().passes : draws().means;
  Estimate estimate = summarise_draws(as_scores(arcsines.col(system)), level);
  estimate.score = expected(system, score);
  estimate.low = std::clamp(estimate.low, possible.least, estimate.score);
  estimate.high = std::clamp(estimate.high, estimate.score, possible.most());
  return estimate;
}

double JointPosterior::expected(int system, Score score) const {
  if (size() == 1) return own(0).score.mean();
  score = of_interest(system, score);
  const MeanBounds possible = bounds(system, score);
  if (is_exact_pair())
    return combination(candidates_->pair(system, 1 - system, score), {1, 0}, possible).mean();
  const ScoreDraws& drawn = draws();
  // The centres are free of each system's own draws, so equal runs give equal scores.
  const double mean =
      candidates_ && score == Score::over_reruns
          ? (0.5F + (as_scores(drawn.centres.col(system)) - 0.5F) *
                        (-2 * drawn.sds.col(system).square()).exp())
                .cast<double>()
                .mean()
          : as_scores((score == Score::this_pass ? drawn.passes : drawn.means).col(system))
                .cast<double>()
                .mean();
  return std::clamp(mean, possible.least, possible.most());
}

Estimate JointPosterior::score(int system, Score score, double level) const {
  if (size() == 1) return own(0).estimate(level);
  Estimate estimate = estimate_of(system, of_interest(system, score), level);
  const Score other = score == Score::this_pass ? Score::over_reruns : Score::this_pass;
  if (!own(system).is_over_reruns) widen_to_cover(estimate, estimate_of(system, other, level));
  // A normal on the arcsine scale never reaches 0 or 1, but a score can.
  const Estimate alone = own(system).estimate(level);
  if (alone.low == 0) estimate.low = 0;
  if (alone.high == 1) estimate.high = 1;
  estimate.warnings = alone.warnings;
  return estimate;
}

MeanDistribution JointPosterior::difference(Score score) const {
  score = of_interest(0, of_interest(1, score));
  return combination(candidates_->pair(0, 1, score), {1, -1},
                     between(bounds(0, score), bounds(1, score)));
}

MeanDistribution JointPosterior::measured_difference() const {
  std::vector<NormalPair> mixture;
  for (const MeasuredScores& one : measured_) {
    const Eigen::Vector2d common = one.common_sds;
    mixture.push_back({std::exp(one.log_weight), one.values, common * common.transpose()});
    mixture.back().covariance.diagonal().array() += one.own_sds.square() + one.luck_sds.square();
  }
  return combination(mixture, {1, -1},
                     between(bounds(0, Score::over_reruns), bounds(1, Score::over_reruns)));
}

std::vector<double> JointPosterior::chances_best() const {
  if (is_exact_pair()) {
    double lead = 0;
    for (const auto& [weight, mean, covariance] : candidates_->pair(0, 1, Score::over_reruns)) {
      const double variance = covariance.trace() - 2 * covariance(0, 1);
      lead += weight * (normal_cdf((mean[0] - mean[1]) / std::sqrt(variance + square(tie))) - 0.5);
    }
    // Rounding lets equal runs give exactly a half.
    lead = std::round(lead * 1e9) / 1e9;
    return {0.5 + lead, 0.5 - lead};
  }
  return chances_highest(draws().means);
}

std::vector<double> JointPosterior::information_values() const {
  const ScoreDraws& drawn = draws();
  Eigen::ArrayXf best = Eigen::ArrayXf::Constant(ScoreDraws::count, -10);
  Eigen::ArrayXf second = best;
  for (const auto& own : drawn.means.colwise()) {
    second = second.max(best.min(own));
    best = best.max(own);
  }
  const MeasuredScores& likeliest =
      *std::ranges::max_element(measured_, {}, &MeasuredScores::log_weight);
  Eigen::ArrayXd errors = likeliest.own_sds.square() + likeliest.luck_sds.square() + 1e-12;
  constexpr double error_of_one_run = 0.25;
  for (int system = 0; system < size(); ++system) {
    if (own(system).seen.empty()) errors[system] = error_of_one_run;
  }
  // It is half the variance that the runs resolve, times the density of a tie with the best other.
  std::vector<double> values;
  for (int system = 0; system < size(); ++system) {
    const auto sds = drawn.sds.col(system);
    const Eigen::ArrayXf gaps =
        ((drawn.means.col(system) == best).select(second, best) - drawn.centres.col(system)) / sds;
    values.push_back((sds.cube() * (-gaps.square().min(100) / 2).exp()).mean() /
                     (2 * errors[system] * std::sqrt(2 * std::numbers::pi)));
  }
  return values;
}

}  // namespace fewrun
