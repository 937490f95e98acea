#pragma once

#include <Eigen/Core>
#include <vector>

#include "core/random.hpp"
#include "proxy/pace/training.hpp"

namespace fewrun::pace {

/// Simpler ways to the same forecast. All but the first two use at most the budget.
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

/// Minimises half the squared error plus `penalty` times the weights' absolute sum, from `weights`.
void descend_lasso(const Eigen::MatrixXd& features, const Eigen::VectorXd& target, double penalty,
                   Eigen::VectorXd& weights);

}  // namespace fewrun::pace
