#include "model/joint/shared_errors.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "math/distributions.hpp"
#include "math/linear_algebra.hpp"
#include "model/joint/kinships.hpp"

namespace fewrun {
namespace {

/// The sd of a score that has no runs.
constexpr double unmeasured_sd = 30;

SharedBlock shared_block(OwnFits systems) {
  const TaskFeatures& features = systems.front()->calibration->features;
  std::vector<int> runners(features.tasks());
  Eigen::ArrayXd variances = Eigen::ArrayXd::Zero(features.count());
  double runs = 1e-9;
  for (const auto& system : systems) {
    for (const SeenTask& seen : system->seen) ++runners[seen.task];
    variances += std::ssize(system->seen) * system->weight_variances;
    runs += std::ssize(system->seen);
  }
  SharedBlock block{.weight_sds = (variances / runs).sqrt(),
                    .places = std::vector(features.tasks(), -1)};
  block.weight_sds[TaskFeatures::ability] = 0;
  block.size = block.columns();

  std::vector<int> order(features.tasks());
  std::iota(order.begin(), order.end(), 0);
  // Ids are sorted by group, so ties are scrambled.
  std::ranges::sort(order, std::greater(),
                    [&](int task) { return std::pair(runners[task], Random(task).bits()); });
  order.resize(std::min(features.tasks(), study_constants.most_shared_tasks));
  for (const int task : order) {
    if (runners[task] > 1) block.places[task] = block.size++;
  }
  for (const int count : runners) block.pool_of.push_back(std::min(count, SharedBlock::pools - 1));
  return block;
}

/// The one factor whose products best match the covariances gradients' * spread. The diagonal is
/// left free, so the match is exact for two systems.
Eigen::ArrayXd common_factor(const Eigen::MatrixXd& gradients, const Eigen::MatrixXd& spread,
                             const Eigen::ArrayXd& variances, const Eigen::ArrayXd& weights) {
  const Eigen::ArrayXd shared = gradients.cwiseProduct(spread).colwise().sum().array().max(0);
  Eigen::ArrayXd factor = shared.sqrt();
  for (int round = 0; round < 10; ++round) {
    const Eigen::ArrayXd weighted = weights * factor;
    const Eigen::ArrayXd with_others =
        (gradients.transpose() * (spread * weighted.matrix())).array() - shared * weighted;
    const Eigen::ArrayXd others = ((weighted * factor).sum() - weighted * factor).max(1e-18);
    factor = (factor * (with_others / others).max(0)).sqrt().min(0.98 * variances.sqrt());
  }
  return factor;
}

/// A system's own estimate without its prior, on the arcsine scale, and how the linear model's
/// figures convert to that.
struct OwnScore {
  OwnScore(const OwnFit& fit, const LinearSystem& linear, const NormalForecast& prior)
      : score(fit.score.mean()), alone(linear.alone()) {
    const double kept =
        std::clamp(score, study_constants.least_chance, 1 - study_constants.least_chance);
    per_point = 0.5 / std::sqrt(kept * (1 - kept));
    const double luck = fit.is_over_reruns ? square(per_point * fit.reruns.noise().sd) : 0;
    const double error = square(per_point) * std::max(alone.variance, 0.0);
    const double expected = 1 / (1 / (error + luck + 1e-12) + 1 / square(prior.sd));
    const double found = square(per_point * fit.score.spread());
    inflation = std::clamp(std::sqrt((found + 1e-12) / expected), 0.5, 2.0);
    const auto all_are = [&](double outcome) {
      return error > 0 &&
             std::ranges::count(fit.seen, outcome, &SeenTask::mean) == std::ssize(fit.seen);
    };
    open_side = int(all_are(1)) - int(all_are(0));
    // This is the mean of a normal that gives the score on average.
    const double angle =
        std::acos(std::clamp((1 - 2 * score) * std::exp(2 * std::min(found, 0.05)), -1.0, 1.0)) / 2;
    value = angle + (angle - prior.mean) * square(inflation) * error / square(prior.sd);
  }

  /// As far as the others' runs leave the system's own estimate in charge, that estimate's lead
  /// over the linear one is kept.
  [[nodiscard]] double value_at(double linear_mean, double linear_variance) const {
    const auto converted = [&](double mean) {
      return arcsine_of(score) + per_point * (mean - score);
    };
    const double in_charge = std::min((linear_variance + 1e-12) / (alone.variance + 1e-12), 1.0);
    return converted(linear_mean) + in_charge * (value - converted(alone.mean));
  }

  double score;
  Message alone;
  double per_point = 0;
  double inflation = 1;
  int open_side = 0;
  double value = 0;
};

/// A system's error depends on its score, and so on its outcomes. The scores would then seem
/// steadier under one common error than under another, and the posterior would favour that one. So
/// the common errors are scaled to depend on the number of tasks alone.
void even_out_errors(OwnFits systems, MeasuredScores& made) {
  const auto tasks = static_cast<double>(systems.front()->chances.size());
  const Eigen::ArrayXd counts = Eigen::ArrayXd::NullaryExpr(
      std::ssize(systems),
      [&](Eigen::Index at) { return static_cast<double>(systems[at]->seen.size()); });
  const Eigen::ArrayXd by_design = (counts > 0).select(1 / counts - 1 / tasks, 0);
  const Eigen::ArrayXd variances = made.common_sds.square() + made.own_sds.square();
  const Eigen::ArrayXd weights = (by_design > 0).select(counts, 0);
  if (weights.sum() == 0) return;
  const double usual = (weights * variances).sum() / (weights * by_design).sum();
  const Eigen::ArrayXd scales = (usual * by_design / (variances + 1e-18)).sqrt();
  const Eigen::ArrayXd even = made.common_sds * scales;
  made.own_sds = ((made.own_sds * scales.pow(study_constants.own_error_pooling)).square() +
                  (made.common_sds - even).square())
                     .sqrt();
  // The model is also wrong in ways that it does not know of. That hardly matters to a pair, but
  // many systems would average away all else.
  const double unknown =
      study_constants.unknown_common_share * std::max(1 - 2.0 / std::ssize(systems), 0.0);
  made.common_sds = (even.square() + unknown * usual * by_design).sqrt();
}

void measure(OwnFits systems, std::span<const LinearSystem> linear, std::span<const OwnScore> own,
             const SharedBlock& block, const Eigen::ArrayXd& odd_group_chances,
             MeasuredScores& made) {
  const auto count = std::ssize(systems);
  Eigen::MatrixXd precision = Eigen::MatrixXd::Identity(block.size, block.size);
  Eigen::VectorXd shift = Eigen::VectorXd::Zero(block.size);
  Eigen::MatrixXd gradients = Eigen::MatrixXd::Zero(block.size, count);
  Eigen::ArrayXd means = Eigen::ArrayXd::Zero(count);
  Eigen::ArrayXd variances = means;
  double middle = 0;
  for (const OwnScore& one : own) middle += arcsine_of(one.score) / count;
  for (int at = 0; at < count; ++at) {
    if (systems[at]->seen.empty()) continue;
    // Systems far apart in score cannot have many outcomes in common.
    Kinship kinship = made.kinship;
    const double closeness =
        std::exp(-square((arcsine_of(own[at].score) - middle) / study_constants.kinship_reach) / 2);
    kinship.carry *= closeness;
    kinship.shared_profile *= closeness;
    const Message message = linear[at].message(block, kinship, odd_group_chances);
    precision(message.places, message.places) += message.precision;
    shift(message.places) += message.shift;
    gradients.col(at) = message.gradient;
    means[at] = message.mean;
    variances[at] = message.variance;
  }
  const Eigen::MatrixXd spread = solve_symmetric(precision, gradients);
  means += (spread.transpose() * shift).array();
  variances =
      (variances + gradients.cwiseProduct(spread).colwise().sum().transpose().array()).max(0);
  // The systems that are known best have no error to share, and those known least matter least.
  made.common_sds =
      common_factor(gradients, spread, variances, 1 / (variances + variances.mean() + 1e-12));
  made.own_sds = (variances - made.common_sds.square()).sqrt();
  made.values.resize(count);
  made.luck_sds.resize(count);
  made.open_sides.resize(count);
  made.plain_scores = means;
  for (int at = 0; at < count; ++at) {
    const Reruns& reruns = systems[at]->reruns;
    // What two systems have in common, a rerun of one cannot draw afresh. It may draw all the rest,
    // unless trials show otherwise: the systems may be reruns of one that is noisier than most.
    const bool is_measured = reruns.noise().source != RerunNoise::Source::usual;
    const double fresh = std::min(is_measured ? reruns.fresh_share() : 1, 1 - made.kinship.carry);
    made.luck_sds[at] = own[at].per_point * std::sqrt(fresh * reruns.greatest_variance());
    made.common_sds[at] *= own[at].per_point * own[at].inflation;
    made.own_sds[at] *= own[at].per_point * own[at].inflation;
    made.values[at] = own[at].value_at(means[at], variances[at]);
    if (systems[at]->seen.empty()) {
      made.values[at] = arcsine_of(own[at].score);
      made.own_sds[at] = unmeasured_sd;
      made.plain_scores[at] = std::numeric_limits<double>::quiet_NaN();
    }
    made.open_sides[at] = own[at].open_side;
  }
  even_out_errors(systems, made);
}

}  // namespace

std::vector<MeasuredScores> measure_scores(OwnFits systems, const NormalForecast& prior) {
  std::vector<LinearSystem> linear;
  std::vector<OwnScore> own;
  for (const auto& system : systems) own.emplace_back(*system, linear.emplace_back(*system), prior);

  const SharedBlock block = shared_block(systems);
  std::vector<MeasuredScores> all;
  for (const WeighedKinship& weighed : weigh_kinships(systems, linear)) {
    all.push_back({weighed.kinship, weighed.log_weight});
    measure(systems, linear, own, block, weighed.odd_group_chances, all.back());
  }
  return all;
}

}  // namespace fewrun
