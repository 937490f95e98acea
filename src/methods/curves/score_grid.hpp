#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <optional>

#include "methods/curves/curve_model.hpp"

namespace fewrun {

/// The arcsine scale, from 0 to pi / 2, on which sampling noise is the same at every score.
inline double angle_of(double score) { return std::asin(std::sqrt(std::clamp(score, 0.0, 1.0))); }
double score_at(double angle);

/// A CurveModel tabulated at a grid of possible scores, evenly spaced in angle.
struct ScoreGrid {
  static constexpr int nodes = 80;

  /// With `like`, the target is taken to keep part of that reference's quirks.
  explicit ScoreGrid(const CurveModel& model, std::optional<int> like = std::nullopt);

  [[nodiscard]] int tasks() const { return static_cast<int>(chances.rows()); }

  Eigen::ArrayXd angles;
  Eigen::MatrixXf chances;   ///< Task by node.
  Eigen::MatrixXf spreads;   ///< Task by node: `outcome_spread` of the chances.
  Eigen::MatrixXf loadings;  ///< Task by factor.
  Eigen::ArrayXf own_noise;  ///< By task: the share of residual variance outside the factors.
  Eigen::ArrayXf slopes;     ///< By task.

  /// Factor by node: the quirks that `chances` already holds.
  Eigen::MatrixXd usual_coordinates;

  // Sums over all tasks, by node.
  Eigen::ArrayXd passes;
  Eigen::ArrayXd noise;
  Eigen::MatrixXd exposure;  ///< Factor by node: passes gained for a unit of each factor.

  /// The references' scores, smoothed, with a flat share for systems unlike them. Sums to 1.
  Eigen::ArrayXd population;
  double persistence;
  double dispersion;
};

}  // namespace fewrun
