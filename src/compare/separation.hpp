#pragma once

#include <Eigen/Core>

#include "compare/pair_posterior.hpp"

namespace fewrun {

/// By task: how well one run of each tells two systems apart, as the square of the expected
/// difference over its noise. They follow the curves, with scores `gap` apart around `middle`. Only
/// those totals enter, and so no outcome on the task itself.
Eigen::ArrayXf separating_powers(const CurvesCalibration& calibration, double middle, double gap);
/// The same for a pair, taken to lie as far apart as it plausibly does.
Eigen::ArrayXf separating_powers(const CurvesCalibration& calibration, const PairPosterior& pair);

}  // namespace fewrun
