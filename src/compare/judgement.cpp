#include "compare/judgement.hpp"

#include <algorithm>
#include <ranges>

#include "math/distributions.hpp"
#include "model/joint/suite_mean.hpp"

namespace fewrun {
namespace {

/// The weighted mean of one distribution on each benchmark.
class PooledDifference {
 public:
  PooledDifference(std::span<const Comparison* const> comparisons, std::span<const double> shares,
                   const auto& distribution_of)
      : shares_(shares) {
    for (const Comparison* one : comparisons) {
      parts_.push_back(distribution_of(one->joint()));
      luck_sds_.push_back(luck_of_difference(*one));
    }
  }

  [[nodiscard]] Estimate estimate(double level) const {
    std::vector<Estimate> estimates;
    for (const MeanDistribution& part : parts_) estimates.push_back(part.estimate(level));
    return weighted_mean(shares_, estimates, luck_sds_);
  }

 private:
  std::span<const double> shares_;
  std::vector<MeanDistribution> parts_;
  std::vector<double> luck_sds_;
};

Estimate pooled_score(std::span<const Comparison* const> comparisons,
                      std::span<const double> shares, int side) {
  std::vector<Estimate> estimates;
  std::vector<double> luck_sds;
  for (const Comparison* one : comparisons) {
    estimates.push_back(one->joint().score(side, Score::this_pass, one->options().level));
    luck_sds.push_back(one->joint().own(side).reruns.noise().sd);
  }
  return estimates.size() == 1 ? estimates.front() : weighted_mean(shares, estimates, luck_sds);
}

/// All the shared tasks' differences, each scaled by what it adds to the mean.
std::vector<PairedScore> pooled_pairs(std::span<const Comparison* const> comparisons,
                                      std::span<const double> shares) {
  std::vector<PairedScore> pooled;
  double largest = 0;
  for (const auto& [one, share] : std::views::zip(comparisons, shares)) {
    const std::vector<PairedScore> pairs = one->pairs();
    for (const PairedScore& pair : pairs) {
      largest = std::max(largest, share / std::ssize(pairs));
      pooled.emplace_back(pair).difference *= share / std::ssize(pairs);
    }
  }
  for (PairedScore& pair : pooled) pair.difference /= largest;
  return pooled;
}

/// 1 if A is safely ahead, -1 if it is safely behind, and else 0.
int safe_sign(std::span<const PairedScore> pairs, const PooledDifference& of_means,
              const ComparisonOptions& options, bool last_look) {
  const double alpha = 1 - options.level;
  if (differs_beyond_chance(pairs,
                            options.guarantee ? alpha : gate_constants.paired_test_share * alpha,
                            options.guarantee && last_look)) {
    double lead = 0;
    for (const PairedScore& pair : pairs) lead += pair.difference;
    return lead > 0 ? 1 : -1;
  }
  if (options.guarantee) return 0;
  // The prior draws an early difference towards 0, which allows for the looks.
  const Estimate difference = of_means.estimate(1 - (1 - gate_constants.paired_test_share) * alpha);
  return int(difference.low > 0) - int(difference.high < 0);
}

double chance_ahead(std::span<const Comparison* const> comparisons,
                    const PooledDifference& of_means) {
  if (comparisons.size() == 1) return comparisons.front()->joint().chances_best().front();
  const Estimate within_one_sd = of_means.estimate(0.683);
  return normal_cdf(within_one_sd.score / (within_one_sd.half_width() + 1e-6));
}

}  // namespace

double luck_of_difference(const Comparison& comparison) {
  const JointPosterior& joint = comparison.joint();
  return std::hypot(joint.own(0).reruns.noise().sd, joint.own(1).reruns.noise().sd);
}

Judgement judge_together(std::span<const Comparison* const> comparisons,
                         std::span<const double> shares, bool last_look) {
  const ComparisonOptions& options = comparisons.front()->options();
  const PooledDifference of_means(comparisons, shares, [](const JointPosterior& joint) {
    return joint.difference(Score::over_reruns);
  });
  const PooledDifference of_passes(comparisons, shares, [](const JointPosterior& joint) {
    return joint.difference(Score::this_pass);
  });
  const PooledDifference without_prior(
      comparisons, shares, [](const JointPosterior& joint) { return joint.measured_difference(); });
  const auto best_score = [&](int side) {
    double best = 0;
    for (const auto& [one, share] : std::views::zip(comparisons, shares))
      best += share * one->best_score(side);
    return best;
  };
  Judgement judgement{.probability_better = chance_ahead(comparisons, of_means),
                      .a = pooled_score(comparisons, shares, 0),
                      .b = pooled_score(comparisons, shares, 1)};
  const std::vector<PairedScore> pairs = pooled_pairs(comparisons, shares);
  for (const PairedScore& pair : pairs) {
    ++judgement.tasks_paired;
    judgement.wins += pair.difference > 0 ? 1 : 0;
    judgement.losses += pair.difference < 0 ? 1 : 0;
  }
  judgement.difference = without_rounding_noise(judgement.a.score - judgement.b.score);
  const int sign = safe_sign(pairs, of_means, options, last_look);
  const auto interval_at = [&](double level) {
    Estimate estimate = of_means.estimate(level);
    widen_to_cover(estimate, of_passes.estimate(level));
    const double low = std::min(without_rounding_noise(estimate.low), judgement.difference);
    const double high = std::max(without_rounding_noise(estimate.high), judgement.difference);
    return std::pair(sign > 0 ? low : std::min(low, 0.0), sign < 0 ? high : std::max(high, 0.0));
  };
  std::tie(judgement.low, judgement.high) = interval_at(options.level);
  // A verdict comes while the prior still holds a large change down, so the far end must do
  // without.
  const Estimate measured = without_prior.estimate(options.level);
  if (sign < 0) judgement.low = std::min(judgement.low, without_rounding_noise(measured.low));
  if (sign > 0) judgement.high = std::max(judgement.high, without_rounding_noise(measured.high));

  const double level = last_look ? options.level : level_between_looks(options.level);
  auto [low, high] = interval_at(level);
  if (options.no_worse_than) {
    // As a version of B, A starts at B's score. That may choose tasks and show a loss, but a pass
    // must hold without it. The gate's own interval is the one shown, so that the two agree.
    low = std::min({low, without_rounding_noise(without_prior.estimate(level).low),
                    best_score(0) - judgement.b.score});
    judgement.a.low = std::min(judgement.a.low, best_score(0));
    std::tie(judgement.low, judgement.high) = std::pair(low, high);
  }

  constexpr double tolerance = 1e-7;
  if (std::max(-low, high) <= options.margin + tolerance) {
    judgement.verdict = Verdict::equivalent;
  } else if (judgement.low > 0) {
    judgement.verdict = Verdict::better;
  } else if (judgement.high < 0) {
    judgement.verdict = Verdict::worse;
  }
  if (const auto& allowed = options.no_worse_than) {
    if (low >= -*allowed - tolerance) judgement.no_worse = GateResult::passed;
    if (high < -*allowed - tolerance) judgement.no_worse = GateResult::failed;
  }
  if (best_score(0) == 0 && (options.no_worse_than || best_score(1) > 0))
    comparisons.front()->withhold_pass(judgement, "none of the new version's runs has passed");
  return judgement;
}

}  // namespace fewrun
