#include "model/joint/suite_mean.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <vector>

#include "math/distributions.hpp"

namespace fewrun {

ErrorSize ErrorSize::of(double whole, double luck) {
  luck = std::min(luck, whole);
  return {std::sqrt(square(whole) - square(luck)), luck};
}

double error_of_mean(std::span<const double> shares, std::span<const ErrorSize> errors,
                     double correlation) {
  double apart = 0;
  double together = 0;
  for (const auto& [share, error] : std::views::zip(shares, errors)) {
    apart += (1 - correlation) * square(share * error.doubt) + square(share * error.luck);
    together += share * error.doubt;
  }
  return std::sqrt(apart + correlation * square(together));
}

Estimate weighted_mean(std::span<const double> shares, std::span<const Estimate> estimates,
                       std::span<const double> luck_sds, double correlation) {
  const Estimate& first = estimates.front();
  if (estimates.size() == 1) return {first.score, first.low, first.high, first.level};
  double score = 0;
  std::vector<ErrorSize> below;
  std::vector<ErrorSize> above;
  for (std::size_t at = 0; const Estimate& one : estimates) {
    const double luck = luck_sds.empty() ? 0 : two_sided_z(one.level) * luck_sds[at];
    score += shares[at++] * one.score;
    below.push_back(ErrorSize::of(std::max(one.score - one.low, 0.0), luck));
    above.push_back(ErrorSize::of(std::max(one.high - one.score, 0.0), luck));
  }
  return {score, score - error_of_mean(shares, below, correlation),
          score + error_of_mean(shares, above, correlation), first.level};
}

}  // namespace fewrun
