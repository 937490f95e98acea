#include "methods/curves/task_means.hpp"

#include <algorithm>
#include <boost/math/tools/roots.hpp>
#include <cmath>
#include <numbers>

#include "math/distributions.hpp"

namespace fewrun {
namespace {

/// One explanation's view of a mean over tasks.
struct MeanMoments {
  double weight = 0;
  double mean = 0;
  double variance = 0;
};

/// `values` has each task's expectation, `slopes` its derivative in the log odds, and `variances`
/// its variance given w. All are 0 outside the `count` tasks that the mean is over.
MeanMoments moments_of_mean(const TaskFeatures& features, const TaskForecast& forecast,
                            double count, const Eigen::ArrayXf& values,
                            const Eigen::ArrayXf& slopes, const Eigen::ArrayXf& variances) {
  const Eigen::VectorXd gradient = features.gathered(slopes);
  const double variance =
      gradient.dot(forecast.component->covariance() * gradient) + variances.sum();
  return {forecast.weight, values.cast<double>().sum() / count,
          std::max(variance, 0.0) * square(forecast.component->explanation().widening / count)};
}

/// The mean lies from `least` to `least + range`.
Estimate summarise_mixture(std::span<const MeanMoments> mixture, double least, double range,
                           double level) {
  Estimate estimate{.score = 0, .low = least, .high = least + range, .level = level};
  for (const MeanMoments& part : mixture) estimate.score += part.weight * part.mean;
  estimate.score = std::clamp(estimate.score, estimate.low, estimate.high);
  if (range == 0) return estimate;

  // If X = Phi(a + b Z), then E X = Phi(h) for h = a / sqrt(1 + b^2), and its standard deviation is
  // about phi(h) b / sqrt(1 + b^2).
  std::vector<NormalForecast> probits;
  for (const auto& [weight, mean, variance] : mixture) {
    const double centre = normal_quantile(std::clamp((mean - least) / range, 1e-5, 1 - 1e-5));
    const double density = std::exp(-square(centre) / 2) / std::sqrt(2 * std::numbers::pi);
    const double share = std::clamp(std::sqrt(variance) / range / density, 1e-6, 0.95);
    const double stretch = 1 / std::sqrt(1 - square(share));
    probits.push_back({centre * stretch, share * stretch});
  }
  const auto quantile = [&](double wanted) {
    const auto excess = [&](double probit) {
      double below = 0;
      for (std::size_t part = 0; part < mixture.size(); ++part) {
        below +=
            mixture[part].weight * normal_cdf((probit - probits[part].mean) / probits[part].sd);
      }
      return below - wanted;
    };
    const auto is_close = [](double low, double high) { return high - low < 1e-6; };
    return least +
           range * normal_cdf(boost::math::tools::bisect(excess, -50.0, 50.0, is_close).first);
  };
  const double tail = std::max((1 - level) / 2, 1e-9);
  estimate.low = std::min(quantile(tail), estimate.score);
  estimate.high = std::max(quantile(1 - tail), estimate.score);
  return estimate;
}

/// E q^k for each task, where q is beta with these parameters.
Eigen::ArrayXf beta_moment(const Eigen::ArrayXf& passes, const Eigen::ArrayXf& failures, int k) {
  Eigen::ArrayXf moment = Eigen::ArrayXf::Ones(passes.size());
  for (int done = 0; done < k; ++done) moment *= (passes + done) / (passes + failures + done);
  return moment;
}

/// The mean over the tasks of the chance that all of k trials pass or, with `failing`, that all
/// fail.
Estimate estimate_streak(const Posterior& posterior, std::span<const TaskForecast> forecasts, int k,
                         bool failing, double level) {
  const CurvesCalibration& calibration = posterior.calibration();
  const int tasks = calibration.features.tasks();
  const auto concentration = static_cast<float>(1 / calibration.model.repeatability - 1);
  Eigen::ArrayXf hits = Eigen::ArrayXf::Zero(tasks);
  Eigen::ArrayXf misses = hits;
  for (const auto& [task, mean, trials] : posterior.seen()) {
    hits[task] = static_cast<float>(trials * (failing ? 1 - mean : mean));
    misses[task] = static_cast<float>(trials) - hits[task];
  }
  std::vector<MeanMoments> mixture;
  for (const TaskForecast& forecast : forecasts) {
    const auto [chances, slopes] = forecast.component->chances();
    const auto moment = [&](int power, float nudge) {
      const Eigen::ArrayXf passing = (chances + nudge).max(1e-6F).min(1 - 1e-6F);
      const Eigen::ArrayXf hitting = failing ? 1 - passing : passing;
      return beta_moment(hits + concentration * hitting, misses + concentration * (1 - hitting),
                         power);
    };
    constexpr float step = 0.005F;
    const Eigen::ArrayXf values = moment(k, 0);
    const Eigen::ArrayXf derivatives = (moment(k, step) - moment(k, -step)) / (2 * step);
    mixture.push_back(moments_of_mean(calibration.features, forecast, tasks, values,
                                      derivatives * slopes, moment(2 * k, 0) - values.square()));
  }
  return summarise_mixture(mixture, 0, 1, level);
}

}  // namespace

Estimate estimate_mean(const Posterior& posterior, std::span<const TaskForecast> forecasts,
                       double level, std::span<const int> tasks) {
  const CurvesCalibration& calibration = posterior.calibration();
  Eigen::ArrayXf counted =
      Eigen::ArrayXf::Constant(calibration.features.tasks(), tasks.empty() ? 1 : 0);
  for (const int task : tasks) counted[task] = 1;
  const double count = counted.sum();

  std::vector<MeanMoments> mixture;
  for (const TaskForecast& forecast : forecasts) {
    const Eigen::ArrayXf scores = counted * forecast.scores;
    mixture.push_back(moments_of_mean(calibration.features, forecast, count, scores,
                                      counted * forecast.slopes,
                                      posterior.own_shares() * scores * (1 - scores)));
  }
  const Eigen::ArrayXf unknown = (posterior.own_shares() > 0).select(counted, 0);
  const double least =
      ((counted - unknown) * forecasts.front().scores).cast<double>().sum() / count;
  const double range = unknown.sum() / count;
  Estimate estimate = summarise_mixture(mixture, least, range, level);
  // A smooth distribution never reaches its bounds, but a count of passes can.
  if (estimate.low < least + 0.5 / count) estimate.low = least;
  if (estimate.high > least + range - 0.5 / count) estimate.high = least + range;
  return estimate;
}

PassRates estimate_pass_rates(const Posterior& posterior, int k, double level) {
  const std::vector<TaskForecast> forecasts = posterior.forecasts();
  const Estimate none = estimate_streak(posterior, forecasts, k, true, level);
  return {.k = k,
          .any = {1 - none.score, 1 - none.high, 1 - none.low, level},
          .all = estimate_streak(posterior, forecasts, k, false, level)};
}

}  // namespace fewrun
