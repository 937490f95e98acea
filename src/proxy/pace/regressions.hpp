#pragma once

#include <Eigen/Core>
#include <span>
#include <vector>

#include "proxy/pace/pool.hpp"

// Plain regressions, to use beside PACE or in its place. With x a system's instance scores, centred
// on the training systems' means, each is
//
//     clamp(mean target score + x . w, 0, 1)
//
// A line gives its instances one common weight, fitted by least squares. Lasso and ridge have one
// read-out for each of eight penalties.

namespace fewrun::pace {

enum class Regression { mean, line, lasso, ridge };

class LinearPredictor {
 public:
  LinearPredictor(Regression regression, const Pool& pool, std::vector<int> instances);

  [[nodiscard]] Eigen::RowVectorXd readouts(const Scores& scores) const;
  [[nodiscard]] bool converged() const { return converged_; }

 private:
  std::vector<int> instances_;
  Eigen::RowVectorXd centres_;
  Eigen::MatrixXd weights_;  ///< Instances by read-outs.
  double mean_;
  bool converged_ = true;
};

/// All of `candidates`, by the size of their weights in a ridge regression on them all.
std::vector<int> ridge_ranking(const Pool& pool, std::span<const int> candidates);

/// Those of `candidates` that enter the lasso's path, in the order in which they do.
std::vector<int> lasso_entrants(const Pool& pool, std::span<const int> candidates);

/// Minimises |target - features * weights|^2 / 2 + penalty * sum(|weights|) by coordinate descent,
/// starting from the given `weights`. Returns whether it converged.
bool descend_lasso(const Eigen::MatrixXd& features, const Eigen::VectorXd& target, double penalty,
                   Eigen::VectorXd& weights);

}  // namespace fewrun::pace
