#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "fewrun/calibration.hpp"
#include "fewrun/session.hpp"

// A prior on the target's score on this benchmark, from its score on another.
//
// Over the n systems that ran both, with x and y the transformed scores there and here,
//
//     f(score) = logit(0.02 + 0.96 * score)
//     y = mean(y) + slope * (x - mean(x))          least squares, with slope >= 0
//     sd^2 = (V + sum(e^2)) / (n - 2) * (1 + (x - mean(x))^2 / Sxx)
//
// The prior's mean is the line at the target's x, mapped back to a score. The e are the line's
// cross-validated errors in score, with related systems held out together, and Sxx is the sum of
// squares of x about its mean. V, the variance of the references' scores, acts as one more error,
// so that a few systems that line up by luck do not give a narrow prior.
//
// The target is assumed to relate the two benchmarks as the shared systems do. The prior misleads
// for one that was tuned for either benchmark. Where systems are matched by model, the line also
// ignores that their harnesses differ.

namespace fewrun {

/// The systems with a score on one benchmark.
struct Leaderboard {
  std::string benchmark;
  std::vector<ReferenceSummary> entries;

  [[nodiscard]] std::optional<double> score_of(std::string_view system) const;
};

/// Both leave out systems that ran under half of the tasks.
Leaderboard leaderboard_of(const Calibration& calibration);
Leaderboard leaderboard_of(const References& references);

inline constexpr int fewest_shared_systems = 4;

/// The prior for a target that has `score` on `other`. Systems are matched by name and, if that
/// finds fewer than 8, also by model. Unset if fewer than `fewest_shared_systems` match.
std::optional<ScorePrior> transfer_score(double score, const Leaderboard& other,
                                         std::span<const ReferenceSummary> references);

}  // namespace fewrun
