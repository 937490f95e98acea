#pragma once

#include <Eigen/Core>
#include <vector>

#include "fewrun/trend.hpp"

namespace fewrun {

/// The mean of the draws, and the interval that holds the middle `level` of them.
Estimate summarise_draws(Eigen::ArrayXd draws, double level);

/// Finds the steps of more than `margin`. `paths` holds draws of the underlying scores, by version.
///
/// Few runs may leave it open which of some neighbours brought a step. So a change is a stretch of
/// up to five versions which, in most draws, has a step of one sign and moves that way overall.
/// The likeliest steps are tried first, each with the shortest stretch that suffices.
std::vector<Change> find_changes(const Eigen::ArrayXXd& paths, double margin, double level);

}  // namespace fewrun
