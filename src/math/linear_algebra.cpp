#include "math/linear_algebra.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>

#include "fewrun/error.hpp"

namespace fewrun {
namespace {

Eigen::LLT<Eigen::MatrixXd> factored(const Eigen::MatrixXd& matrix) {
  Eigen::LLT<Eigen::MatrixXd> factor(matrix);
  if (factor.info() != Eigen::Success)
    fail("a {0} by {0} matrix is not positive definite", matrix.rows());
  return factor;
}

}  // namespace

Spectrum symmetric_spectrum(const Eigen::MatrixXd& symmetric) {
  if (symmetric.size() == 0) return {};
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(symmetric);
  if (solver.info() != Eigen::Success) {
    fail("a {0} by {0} matrix has no eigen-decomposition", symmetric.rows());
  }
  Spectrum spectrum{.values = solver.eigenvalues().reverse(),
                    .vectors = solver.eigenvectors().rowwise().reverse()};
  for (auto vector : spectrum.vectors.colwise()) {
    if (vector.maxCoeff() < -vector.minCoeff()) vector *= -1;
  }
  return spectrum;
}

Eigen::MatrixXd cholesky_root(const Eigen::MatrixXd& matrix) { return factored(matrix).matrixL(); }

Eigen::MatrixXd solve_lower(const Eigen::MatrixXd& root, const Eigen::MatrixXd& right) {
  if (root.size() == 0) return right;
  return root.triangularView<Eigen::Lower>().solve(right);
}

Eigen::MatrixXd solve_positive_definite(const Eigen::MatrixXd& matrix,
                                        const Eigen::MatrixXd& right) {
  if (matrix.size() == 0) return right;
  return factored(matrix).solve(right);
}

Eigen::MatrixXd solve_symmetric(const Eigen::MatrixXd& matrix, const Eigen::MatrixXd& right) {
  return matrix.ldlt().solve(right);
}

Eigen::MatrixXd invert_positive_definite(const Eigen::MatrixXd& matrix) {
  return solve_positive_definite(matrix, Eigen::MatrixXd::Identity(matrix.rows(), matrix.cols()));
}

}  // namespace fewrun
