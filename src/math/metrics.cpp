#include "math/metrics.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "core/random.hpp"
#include "math/distributions.hpp"

namespace fewrun {
namespace {

// Scores are stored in single precision.
constexpr double score_tolerance = 1e-6;

double plain_mean(std::span<const double> values) {
  return values.empty() ? 0 : std::reduce(values.begin(), values.end()) / std::ssize(values);
}

using PredictionGroups = std::map<int, std::vector<Prediction>>;

/// Each system's mean of `measure`, so that systems count equally however often they were drawn.
std::vector<double> means_by_system(const PredictionGroups& by_system,
                                    double (*measure)(const Prediction&)) {
  std::vector<double> means;
  for (const auto& [system, group] : by_system) {
    double total = 0;
    for (const Prediction& prediction : group) total += measure(prediction);
    means.push_back(total / std::ssize(group));
  }
  return means;
}

void measure_ranking(const PredictionGroups& by_draw, Accuracy& accuracy) {
  double pairs = 0;
  double in_order = 0;
  for (const auto& [draw, group] : by_draw) {
    std::vector<double> truths;
    std::vector<double> scores;
    for (const Prediction& prediction : group) {
      for (std::size_t other = 0; other < truths.size(); ++other) {
        const double gap = prediction.truth - truths[other];
        const double agreement = gap * (prediction.score - scores[other]);
        const int counts = std::abs(gap) >= 0.05 - score_tolerance;
        pairs += counts;
        in_order += 0.5 * counts * ((agreement > 0) + (agreement >= 0));
      }
      truths.push_back(prediction.truth);
      scores.push_back(prediction.score);
    }
    accuracy.kendall += kendall_tau_b(truths, scores) / std::ssize(by_draw);
    accuracy.spearman += spearman(truths, scores) / std::ssize(by_draw);
  }
  if (pairs > 0) accuracy.pairwise = in_order / pairs;
}

}  // namespace

bool covers(double low, double high, double truth) {
  return low - score_tolerance <= truth && truth <= high + score_tolerance;
}

Accuracy measure_accuracy(std::span<const Prediction> predictions, std::uint64_t seed) {
  PredictionGroups by_system;
  PredictionGroups by_draw;
  for (const Prediction& prediction : predictions) {
    by_system[prediction.system].push_back(prediction);
    by_draw[prediction.draw].push_back(prediction);
  }
  const auto errors =
      means_by_system(by_system, [](const Prediction& p) { return std::abs(p.score - p.truth); });
  const auto biases =
      means_by_system(by_system, [](const Prediction& p) { return p.score - p.truth; });
  const auto widths =
      means_by_system(by_system, [](const Prediction& p) { return p.high - p.low; });
  const auto covered = means_by_system(
      by_system, [](const Prediction& p) -> double { return covers(p.low, p.high, p.truth); });
  Accuracy accuracy{.mae = plain_mean(errors),
                    .mae_se = bootstrap_se(errors, seed),
                    .bias = plain_mean(biases),
                    .coverage = plain_mean(covered),
                    .coverage_se = bootstrap_se(covered, seed),
                    .width = plain_mean(widths),
                    .width_se = bootstrap_se(widths, seed)};
  measure_ranking(by_draw, accuracy);
  return accuracy;
}

std::vector<double> average_ranks(std::span<const double> values) {
  std::vector<int> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int index) { return values[index]; });
  std::vector<double> ranks(values.size());
  for (int first = 0, end = 1; first < std::ssize(order); first = end++) {
    while (end < std::ssize(order) && values[order[end]] == values[order[first]]) ++end;
    for (int tied = first; tied < end; ++tied) ranks[order[tied]] = (first + end + 1) / 2.0;
  }
  return ranks;
}

double pearson(std::span<const double> first, std::span<const double> second) {
  const double first_mean = plain_mean(first);
  const double second_mean = plain_mean(second);
  double product = 0;
  double first_spread = 0;
  double second_spread = 0;
  for (std::size_t index = 0; index < first.size(); ++index) {
    product += (first[index] - first_mean) * (second[index] - second_mean);
    first_spread += square(first[index] - first_mean);
    second_spread += square(second[index] - second_mean);
  }
  if (std::min(first_spread, second_spread) < 1e-20) return 0;
  return product / std::sqrt(first_spread * second_spread);
}

double spearman(std::span<const double> first, std::span<const double> second) {
  return pearson(average_ranks(first), average_ranks(second));
}

double kendall_tau_b(std::span<const double> first, std::span<const double> second) {
  const auto sign = [](double from, double to) {
    return (to > from ? 1.0 : 0.0) - (to < from ? 1.0 : 0.0);
  };
  double concordance = 0;
  double first_untied = 0;
  double second_untied = 0;
  for (std::size_t one = 0; one < first.size(); ++one) {
#pragma omp simd reduction(+ : concordance, first_untied, second_untied)
    for (std::size_t other = 0; other < one; ++other) {
      const double first_sign = sign(first[one], first[other]);
      const double second_sign = sign(second[one], second[other]);
      concordance += first_sign * second_sign;
      first_untied += first_sign * first_sign;
      second_untied += second_sign * second_sign;
    }
  }
  if (first_untied == 0 || second_untied == 0) return 0;
  return concordance / std::sqrt(first_untied) / std::sqrt(second_untied);
}

double bootstrap_se(std::span<const double> values, std::uint64_t seed) {
  constexpr int resamples = 400;
  const int count = static_cast<int>(values.size());
  if (count < 2) return 0;
  const double mean = plain_mean(values);
  Random random = Random(seed).fork("bootstrap");
  double squares = 0;
  for (int resample = 0; resample < resamples; ++resample) {
    double total = 0;
    for (int drawn = 0; drawn < count; ++drawn) total += values[random.below(count)];
    squares += square(total / count - mean);
  }
  return std::sqrt(squares / resamples);
}

}  // namespace fewrun
