#pragma once

#include <Eigen/Core>

namespace fewrun {

/// Least squares with `penalty` times the squared weights; the intercept is free.
struct Ridge {
  Eigen::VectorXd weights;
  double intercept = 0;
  /// Each row's error under the fit without it, from the hat matrix: e / (1 - h).
  Eigen::VectorXd left_out_errors;

  [[nodiscard]] double predict(const Eigen::VectorXd& point) const {
    return intercept + weights.dot(point);
  }
};

/// `points` has one row for each of at least two `values`; `penalty` is positive.
Ridge fit_ridge(const Eigen::MatrixXd& points, const Eigen::VectorXd& values, double penalty);

}  // namespace fewrun
