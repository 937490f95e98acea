#pragma once

#include <span>
#include <vector>

#include "methods/curves/score_posterior.hpp"

// Greedy task choice. With y_t a task's outcome and T the target's total, both under the posterior,
//
//   gain_t = Cov(y_t, T)^2 / Var(y_t)
//
// is the variance that the best linear update of T on y_t would remove. Each pick is the candidate
// with the highest gain, or gain per dollar.
//
// The outcomes of pending tasks and of earlier picks in a batch are not known yet. So the gain is
// averaged over hypothetical targets at nine quantiles of the posterior, each of which gets exactly
// its expected score on those tasks.
//
// The gains trust the fitted curves. The best tasks look informative partly through noise in the
// references' outcomes, so the posterior variance after them is too small (see interval_scale.hpp).

namespace fewrun {

/// Picks `count` of the candidates. `costs` is by task, and empty unless choosing per dollar.
std::vector<int> choose_tasks(const ScorePosterior& posterior, std::span<const int> candidates,
                              int count, std::span<const int> pending = {},
                              std::span<const double> costs = {});

}  // namespace fewrun
