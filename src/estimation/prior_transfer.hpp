#pragma once

#include <optional>
#include <span>

#include "estimation/leaderboard.hpp"
#include "fewrun/session.hpp"

// A prior on the target's score on this benchmark, from its scores on others.
//
// For each other benchmark, over the n systems, of k models, that ran both, and with x and y the
// transformed scores there and here,
//
//     f(score) = logit(0.02 + 0.96 * score)
//     y = mean(y) + slope * (x - mean(x))          least squares, with slope >= 0
//     sd^2 = (V + sum(e^2)) / n * k / (k - 2) * (1 + (x - mean(x))^2 / Sxx)
//
// The prior's mean is the line at the target's x, mapped back to a score. The e are the line's
// cross-validated errors in score, with related systems held out together, and Sxx is the sum of
// squares of x about its mean. V, the variance of the references' scores, acts as one more error,
// so that a few systems that line up by luck do not give a narrow prior.
//
// Priors with means m and precisions w = 1 / sd^2 are then pooled. They overlap, since benchmarks
// measure much the same skill, so their precisions are averaged and not added:
//
//     mean = sum(w m) / sum(w),   sd^2 = sum(w) / sum(w^2) + sum(w (m - mean)^2) / (2 sum(w))
//
// The target is assumed to relate the two benchmarks as the shared systems do. The prior misleads
// for one that was tuned for either benchmark. Where systems are matched by model, the line also
// ignores that their harnesses differ.

namespace fewrun {

inline constexpr int fewest_shared_models = 4;

/// The prior for `target`, from its own entries on `other`, or from `stated` in their place. A
/// target that is there by name, or has a stated score, is related to references that are there by
/// name and, if those are under 8, by model. One that is there by model is related by model alone,
/// since its harness is then unknown. Unset if the target is not there, or too few models are.
std::optional<ScorePrior> transfer_score(const Standing& target, std::optional<double> stated,
                                         const Leaderboard& other,
                                         std::span<const Standing> references);

/// The one prior for all of these, which must not be empty.
ScorePrior pool_priors(std::span<const ScorePrior> priors);

}  // namespace fewrun
