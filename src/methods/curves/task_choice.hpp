#pragma once

#include <span>
#include <vector>

#include "methods/curves/score_posterior.hpp"

namespace fewrun {

/// `count` of the candidates, each in turn the one that most shrinks the variance of the score (per
/// dollar, where `costs` is not empty). Outcomes of the pending tasks and of earlier picks are not
/// known yet, so their gain is averaged over targets from across the posterior.
std::vector<int> choose_tasks(const ScorePosterior& posterior, std::span<const int> candidates,
                              int count, std::span<const int> pending = {},
                              std::span<const double> costs = {});

}  // namespace fewrun
