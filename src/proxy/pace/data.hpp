#pragma once

#include <Eigen/Core>
#include <cmath>
#include <span>
#include <vector>

#include "core/random.hpp"
#include "fewrun/proxy_calibration.hpp"

// PACE (Song et al.) predicts a system's score on a costly target benchmark from a few instances of
// cheap source benchmarks. Throughout this folder, systems and instances are indices into `Data`,
// and a score that is missing is NaN.

namespace fewrun::pace {

/// `target` is systems by tasks, and each system has at least one score.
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

/// Values that differ by rounding error alone become equal, so that the platform settles no tie.
inline double snapped(double value) { return std::nearbyint(value * 1e9) / 1e9; }

/// Ranks, centred and scaled to length 1: the dot product of two is their Spearman correlation.
/// Zero where the values are all equal.
Eigen::VectorXd unit_ranks(const Eigen::Ref<const Eigen::VectorXd>& values);

}  // namespace fewrun::pace
