#pragma once

#include <Eigen/Core>

// Ridge regression with an unpenalised intercept b. The fit minimises
//
//   sum (y_i - b - w . x_i)^2 + penalty |w|^2.
//
// The columns are not standardised, so the effect of the penalty depends on their scale.

namespace fewrun {

struct Ridge {
  Eigen::VectorXd weights;
  double intercept = 0;
  /// Each row's leave-one-out error: its residual e over 1 - h, where h is its leverage.
  Eigen::VectorXd left_out_errors;

  [[nodiscard]] double predict(const Eigen::VectorXd& point) const {
    return intercept + weights.dot(point);
  }
};

/// `points` has one row for each of at least two `values`; `penalty` is positive.
Ridge fit_ridge(const Eigen::MatrixXd& points, const Eigen::VectorXd& values, double penalty);

}  // namespace fewrun
