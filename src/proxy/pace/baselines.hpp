#pragma once

#include <Eigen/Core>
#include <vector>

#include "core/random.hpp"
#include "proxy/pace/training.hpp"

// Simpler forecasts to compare PACE with. With x a system's instance scores, centred on the
// training systems' means, each is
//
//     clamp(mean target score + x . w, 0, 1)
//
// The lines give their instances one common weight, fitted by least squares. Lasso and ridge take
// the best of eight penalties on the inner folds. The same folds' errors size the interval, so for
// those two it is somewhat too narrow.

namespace fewrun::pace {

/// All but `mean` and `line_all` use at most the budget's number of instances.
enum class Baseline {
  mean,         ///< Of the training systems' target scores.
  line_all,     ///< A line on the mean of all instances.
  line_random,  ///< A line on the mean of random instances.
  line_best,    ///< A line on the mean of those with the highest rank correlation.
  lasso,
  ridge,  ///< Refitted on the instances with the largest weights.
};

/// One forecast for each system of the cohort. Penalties and intervals come from the inner folds.
std::vector<Forecast> baseline_forecasts(Baseline baseline, const Training& training,
                                         const Cohort& cohort, int budget, Random random);

/// Minimises |target - features * weights|^2 / 2 + penalty * sum(|weights|) by coordinate descent,
/// starting from the given `weights`.
void descend_lasso(const Eigen::MatrixXd& features, const Eigen::VectorXd& target, double penalty,
                   Eigen::VectorXd& weights);

}  // namespace fewrun::pace
