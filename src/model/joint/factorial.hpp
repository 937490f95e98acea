#pragma once

#include <span>
#include <vector>

#include "core/random.hpp"
#include "model/joint/score_prior.hpp"
#include "model/joint/shared_errors.hpp"

// The posterior of the scores of a sweep's cells. A level that breaks an agent takes strong and
// weak models alike to near 0, so the parts add up in log odds:
//
//   logit(mean_s) = level + sum over f of effect_f(s) + sum over f < g of interaction_fg(s) + own_s
//
// Each kind of term is normal, with an unknown spread of its own. A measured score counts as the
// share of passes in as many trials as would be that exact, since a normal misplaces a cell whose
// few runs all failed. Expectation propagation turns those into normal sites. The spreads are then
// sampled by Metropolis's method, with the terms integrated out, and the terms given the spreads.

namespace fewrun {

/// By system, then by factor: the number of its level.
using Levels = std::vector<std::vector<int>>;

/// The work is cubic in the number of systems that have run.
ScoreDraws draw_factorial(std::span<const MeasuredScores> measured, const Levels& levels,
                          Random random);

}  // namespace fewrun
