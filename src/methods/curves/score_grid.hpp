#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <optional>

#include "methods/curves/curve_model.hpp"

// A CurveModel tabulated at a grid of possible scores, which are evenly spaced on the arcsine
// scale. The chance p_tn of passing task t at node n is built in three steps:
//
//   q_tn = the task's curve, with all log odds shifted so that the mean of q is the node's score
//   r_tn = q_tn + sd(q_tn) L_t . m_n,  limited as in `shifted_chances`
//   p_tn = (1 - lapse) r_tn + lapse (mean of r over the tasks),  kept away from 0 and 1
//
// Here m_n is the prior mean of the target's factor scores. With K_ns a Gaussian kernel between the
// node and reference s on the arcsine scale, times that reference's weight,
//
//   m_n = sum K_ns f_s / (sum K_ns + 3),  or 0.4 times this plus f_like if `like` is given.
//
// The grid adds one factor to the model's, with loadings proportional to the tasks' centred
// intercepts. It lets easy and hard tasks lie closer together or further apart for the target.
//
// The second step can move the mean chance off the node's score, so use `passes` for a node's
// total. At nodes outside the references' range, the chances are extrapolations.

namespace fewrun {

/// The arcsine-square-root transform of a score, from 0 to pi / 2. On this scale, binomial noise
/// has about the same variance at every score.
inline double arcsine_of(double score) { return std::asin(std::sqrt(std::clamp(score, 0.0, 1.0))); }
double score_from_arcsine(double arcsine);

struct ScoreGrid {
  static constexpr int nodes = 80;

  /// `like` is the index of a reference whose factor scores the target is expected to share.
  explicit ScoreGrid(const CurveModel& model, std::optional<int> like = std::nullopt);

  [[nodiscard]] int tasks() const { return static_cast<int>(chances.rows()); }

  Eigen::ArrayXd arcsines;      ///< By node.
  Eigen::MatrixXf chances;      ///< Task by node.
  Eigen::MatrixXf outcome_sds;  ///< Task by node: `outcome_sd` of the chances.
  Eigen::MatrixXf loadings;     ///< Task by factor.
  Eigen::ArrayXf uniqueness;    ///< By task: the share of residual variance outside the factors.
  Eigen::ArrayXf slopes;        ///< By task.

  /// Factor by node: m_n, whose effect `chances` already includes.
  Eigen::MatrixXd prior_factor_scores;

  // Sums over all tasks, by node.
  Eigen::ArrayXd passes;           ///< The expected number of passes.
  Eigen::ArrayXd noise;            ///< The variance of that number, apart from the factors.
  Eigen::MatrixXd total_loadings;  ///< Factor by node: passes gained per unit of factor score.

  /// The default prior over the nodes: a kernel density of the references' scores, mixed with a
  /// uniform share that is larger when the references are few. It sums to 1.
  Eigen::ArrayXd population;
  double persistence;
  double dispersion;
};

}  // namespace fewrun
