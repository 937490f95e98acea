#include "methods/curves/assessment.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "math/distributions.hpp"

namespace fewrun {
namespace {

/// This is about (1.645 / 2)^2: the standard deviation will be multiplied by about 2, whereas a
/// random sample's 90% interval needs only 1.645.
constexpr double sampling_share = 0.7;

struct Misfit {
  double variance_ratio = 1;  ///< Squared residuals over their expectation; at least 1.
  double z = 0;               ///< The excess of the squared residuals, in standard errors.
};

Misfit measure_misfit(const ScorePosterior& posterior) {
  const Eigen::VectorXf weights = posterior.node_weights();
  double excess = 0;
  double expected = 1;  // A pseudo-count, which damps the ratio when runs are few.
  double excess_variance = 0.05;
  for (const SeenTask& seen : posterior.seen()) {
    const double chance = posterior.grid().chances.row(seen.task).dot(weights);
    const double variance = chance * (1 - chance);
    excess += square(seen.mean - chance) - variance * posterior.grid().dispersion;
    expected += variance * posterior.grid().dispersion;
    excess_variance += variance * square(1 - 2 * chance);
  }
  return {.variance_ratio = 1 + std::max(excess, 0.0) / expected,
          .z = excess / std::sqrt(excess_variance)};
}

double measure_selectivity(const ScorePosterior& posterior) {
  const std::ptrdiff_t count = std::ssize(posterior.seen());
  Eigen::ArrayXf information = posterior.fisher_information();
  double of_seen = 0;
  for (const SeenTask& seen : posterior.seen()) of_seen += information[seen.task];
  std::nth_element(information.begin(), information.begin() + count, information.end(),
                   std::greater());
  const double of_random = count * information.mean();
  const double room = information.head(count).sum() - of_random;
  // Adaptive choice gains about 60% of the information that choice with hindsight would.
  return room > 1e-4 * of_random ? std::clamp((of_seen - of_random) / (0.6 * room), 0.0, 1.0) : 0;
}

/// The variance of a plain random sample of the same size.
double sampling_variance(const ScorePosterior& posterior, double score) {
  const double seen = std::ssize(posterior.seen());
  const double left = 1 - posterior.grid().persistence * seen / posterior.grid().tasks();
  return score * (1 - score) * left / (seen + 2);
}

}  // namespace

Assessment assess(const ScorePosterior& posterior, const CurveModel& model) {
  auto [score, variance] = posterior.moments();
  const Misfit misfit = measure_misfit(posterior);
  variance *= misfit.variance_ratio;

  // The weight on the sampling variance is a half with five references, and 6% with twenty.
  const double sampling_weight = 1 / (1 + square(model.weights.sum() / 5));
  variance += sampling_weight *
              std::max(sampling_share * sampling_variance(posterior, score) - variance, 0.0);

  const double sd = std::sqrt(variance) + 1e-9;
  const double above = normal_cdf((score - model.scores.maxCoeff()) / sd);
  const double below = normal_cdf((model.scores.minCoeff() - score) / sd);
  // With few references most targets lie outside their range, and the sampling variance already
  // allows for that, so this widening is reduced by up to half.
  const double extrapolation = 1 + 0.3 * (above + below) * (1 - sampling_weight / 2);
  const bool tasks_left = std::ssize(posterior.seen()) < posterior.grid().tasks();
  const auto has_run = [&](auto is_such) {
    return std::ranges::any_of(posterior.seen(), is_such, &SeenTask::mean);
  };
  return {.score = score,
          .arcsine_sd = extrapolation * sd / (2 * std::sqrt(score * (1 - score)) + 1e-3),
          .selectivity = measure_selectivity(posterior),
          .unlike_references = tasks_left && misfit.z > 3 && misfit.variance_ratio > 1.4,
          .above_references =
              tasks_left && above > 0.5 && has_run([](double mean) { return mean > 0; }),
          .below_references =
              tasks_left && below > 0.5 && has_run([](double mean) { return mean < 1; })};
}

}  // namespace fewrun
