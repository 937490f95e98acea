#pragma once

#include <Eigen/Core>
#include <cmath>
#include <span>
#include <vector>

#include "core/random.hpp"
#include "fewrun/proxy_calibration.hpp"

// PACE (Song et al.) predicts a system's score on a costly target benchmark from a few instances of
// cheap source benchmarks. Throughout this folder, systems and instances are indices into `Data`,
// and a score that is missing is NaN. The method has two sides, local and global, which each choose
// instances, embed systems and predict; their predictions are then blended. In reading order:
//
//     pool            each instance's relevance and leverage, from the training systems
//     selection       which instances to run
//     embedding       from scores on those instances to a few coordinates
//     predictor       from coordinates to a score (preference: to the odds of beating a system)
//     regressions     lasso, ridge and lines, which predict from the instances themselves
//     methods         the table of ways to choose and predict
//     training        cross-validation of the selection rule
//     fold_selection  how a fold imitates a given set of instances
//     forecaster      the final forecast and its interval

namespace fewrun::pace {

/// Resamples the target's tasks `draws` times. `target` holds scores, systems by tasks, and each
/// system must have at least one.
Labels bootstrap_labels(const Eigen::MatrixXd& target, Random random, int draws = 300);

/// One system's scores by instance.
using Scores = Eigen::Ref<const Eigen::RowVectorXd, 0, Eigen::InnerStride<>>;

/// The instances with a score, ascending.
std::vector<int> observed_instances(const Scores& scores);

/// Systems that ran the same instances.
struct Cohort {
  std::vector<int> systems;
  std::vector<int> instances;
};

std::vector<Cohort> cohorts(const Data& data, std::span<const int> systems);

/// Rounds to nine decimals, so that floating-point error, which varies by platform, breaks no tie.
inline double snapped(double value) { return std::nearbyint(value * 1e9) / 1e9; }

/// Ranks, centred and scaled to length 1: the dot product of two is their Spearman correlation.
/// Zero where the values are all equal.
Eigen::VectorXd unit_ranks(const Eigen::Ref<const Eigen::VectorXd>& values);

}  // namespace fewrun::pace
