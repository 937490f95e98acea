#include "fewrun/proxy.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "core/random.hpp"
#include "fewrun/error.hpp"
#include "math/distributions.hpp"
#include "proxy/skill.hpp"

namespace fewrun {
namespace {

/// Estimates `probability_best` by Latin hypercube sampling: each candidate takes every quantile of
/// its error once, in its own random order.
void add_chances_of_best(std::vector<ScreenedCandidate>& candidates, const Random& random) {
  constexpr int draws = 4000;
  std::map<double, std::vector<double>> quantiles;
  std::vector<std::pair<double, ScreenedCandidate*>> leaders(draws);
  for (ScreenedCandidate& candidate : candidates) {
    const pace::Forecast& forecast = candidate.estimate.forecast;
    std::vector<double>& errors = quantiles[forecast.degrees_of_freedom];
    while (errors.size() < draws) {
      errors.push_back(
          student_quantile((errors.size() + 0.5) / draws, forecast.degrees_of_freedom));
    }
    const std::vector<int> order = random.fork(candidate.estimate.system.name).permutation(draws);
    for (int draw = 0; draw < draws; ++draw) {
      const double score = forecast.score + forecast.scale * errors[order[draw]];
      if (!leaders[draw].second || score > leaders[draw].first) leaders[draw] = {score, &candidate};
    }
  }
  for (const auto& [score, leader] : leaders) leader->probability_best += 1.0 / draws;
}

/// Goes down the ranking, so that no candidate is dropped in favour of one forecast to be worse.
void shortlist_for_best(std::vector<ScreenedCandidate>& candidates, double level) {
  double cumulative = 0;
  for (ScreenedCandidate& candidate : candidates) {
    candidate.deserves_runs = cumulative < level;
    cumulative += candidate.probability_best;
  }
}

void shortlist_above(std::vector<ScreenedCandidate>& candidates, double threshold) {
  for (ScreenedCandidate& candidate : candidates) {
    const pace::Forecast& forecast = candidate.estimate.forecast;
    candidate.probability_above =
        student_cdf((forecast.score - threshold) / forecast.scale, forecast.degrees_of_freedom);
    candidate.deserves_runs = candidate.estimate.high >= threshold;
  }
}

}  // namespace

ProxyScreen screen_by_proxy(const ProxyCalibration& calibration,
                            std::span<const References> results,
                            const ProxyScreenOptions& options) {
  if (options.above && !(*options.above >= 0 && *options.above <= 1)) {
    fail("the score to reach is {}, but must lie between 0 and 1", *options.above);
  }
  std::vector<ProxyCandidate> candidates = proxy_candidates(calibration.table, results);
  if (candidates.empty()) fail("the results hold no scored run");
  ProxyScreen screen{.target = calibration.table.target,
                     .level = options.estimate.level,
                     .above = options.above,
                     .warnings = drop_unscored_candidates(calibration, candidates)};
  std::vector<ProxyEstimate> estimates =
      estimate_by_proxy(calibration, candidates, options.estimate);
  std::ranges::stable_sort(estimates, std::greater(),
                           [](const ProxyEstimate& estimate) { return estimate.forecast.score; });
  std::ranges::move(merged_proxy_warnings(estimates), std::back_inserter(screen.warnings));
  for (ProxyEstimate& estimate : estimates) screen.candidates.push_back({std::move(estimate)});

  add_chances_of_best(screen.candidates, Random(options.seed).fork("screen"));
  if (options.above) {
    shortlist_above(screen.candidates, *options.above);
  } else {
    shortlist_for_best(screen.candidates, screen.level);
  }
  return screen;
}

std::vector<std::string> merged_proxy_warnings(std::span<const ProxyEstimate> estimates) {
  std::map<std::string, std::vector<std::string>> concerned;
  for (const ProxyEstimate& estimate : estimates) {
    for (const std::string& warning : estimate.warnings) {
      concerned[warning].push_back(estimate.system.name);
    }
  }
  std::vector<std::string> warnings;
  warnings.reserve(concerned.size());
  for (const auto& [warning, names] : concerned) {
    warnings.push_back(names.size() == estimates.size()
                           ? warning
                           : fmt::format("{}: {}", fmt::join(names, ", "), warning));
  }
  return warnings;
}

}  // namespace fewrun
