#include "methods/geometry/ridge.hpp"

#include "math/linear_algebra.hpp"

namespace fewrun {

Ridge fit_ridge(const Eigen::MatrixXd& points, const Eigen::VectorXd& values, double penalty) {
  const Eigen::RowVectorXd middle = points.colwise().mean();
  const Eigen::MatrixXd centred = (points.rowwise() - middle).transpose();
  const Eigen::VectorXd deviations = values.array() - values.mean();
  Eigen::MatrixXd scatter = centred * centred.transpose();
  scatter.diagonal().array() += penalty;
  const Eigen::MatrixXd influence = solve_positive_definite(scatter, centred);

  Ridge ridge{.weights = influence * deviations};
  ridge.intercept = values.mean() - middle.dot(ridge.weights);
  const Eigen::ArrayXd leverage = centred.cwiseProduct(influence).colwise().sum().array() +
                                  1.0 / static_cast<double>(values.size());
  const Eigen::VectorXd errors = deviations - centred.transpose() * ridge.weights;
  ridge.left_out_errors = errors.array() / (1 - leverage);
  return ridge;
}

}  // namespace fewrun
