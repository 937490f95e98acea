#pragma once

#include <Eigen/Core>

// Eigen's decompositions are slow to compile, so only these functions instantiate them.

namespace fewrun {

struct Spectrum {
  Eigen::VectorXd values;   ///< Largest first.
  Eigen::MatrixXd vectors;  ///< Orthonormal columns, in the order of `values`.
};

/// The eigendecomposition. Each vector's entry of largest magnitude is positive, so that signs do
/// not depend on the solver.
Spectrum symmetric_spectrum(const Eigen::MatrixXd& symmetric);

/// Solves `matrix` X = `right` for X. Throws Error unless `matrix` is positive definite.
Eigen::MatrixXd solve_positive_definite(const Eigen::MatrixXd& matrix,
                                        const Eigen::MatrixXd& right);

/// The same for a symmetric matrix whose diagonal blocks are each positive or negative definite.
Eigen::MatrixXd solve_symmetric(const Eigen::MatrixXd& matrix, const Eigen::MatrixXd& right);

/// The lower triangular L whose L L' is `matrix`. Throws Error unless that is positive definite.
Eigen::MatrixXd cholesky_root(const Eigen::MatrixXd& matrix);

/// Solves L X = `right` for a result of `cholesky_root`.
Eigen::MatrixXd solve_lower(const Eigen::MatrixXd& root, const Eigen::MatrixXd& right);

Eigen::MatrixXd invert_positive_definite(const Eigen::MatrixXd& matrix);

}  // namespace fewrun
