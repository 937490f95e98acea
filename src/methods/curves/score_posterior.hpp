#pragma once

#include <Eigen/Core>
#include <span>
#include <vector>

#include "methods/curves/score_grid.hpp"

// The posterior of a target's score, as a mixture over the nodes n of a ScoreGrid. Let y_t be the
// mean of task t's k_t trials, z_tn = (y_t - p_tn) / sd_tn its clipped residual, L_t its loadings
// and u_t its uniqueness. At each node, the factor scores (less their prior mean) have the
// posterior N(mu_n, S). With sums over the tasks seen,
//
//   S = inverse(I + sum L_t L_t' / u_t),  h_n = sum L_t z_tn / u_t,  mu_n = S h_n
//   log w_n = log prior_n + sum c_t (y_t log p_tn + (1 - y_t) log(1 - p_tn)) + h_n . mu_n / 2
//
// up to a constant, where c_t = trials_weight(k_t, trial_correlation) / dispersion. The last term
// is a Gaussian approximation to integrating out the factors.
//
// A task's runs reveal the share r_t = persistence * trials_weight(k_t, persistence) of its
// residual. That is 0 for a task not seen, and 1 for a task seen if one trial is the score. With
// sums over all tasks, the expected number of passes at a node is
//
//   T_n = sum (p_tn + r_t (y_t - p_tn)) + g_n . mu_n,  g_n = sum (1 - r_t) sd_tn L_t.
//
// The estimate is the mean of T under w, divided by the number of tasks. Its variance has four
// parts: between nodes, within a grid step, from the factors, and from the tasks' own noise.
//
// The order of the runs does not matter. The fitted model is taken as known, so the variance is too
// small for an interval: assessment.hpp and interval_scale.hpp correct it.

namespace fewrun {

struct SeenTask {
  int task = 0;
  double mean = 0;
  int trials = 0;
};

struct ScoreMoments {
  double mean = 0;
  double variance = 0;
};

class ScorePosterior {
 public:
  /// `prior` holds a positive weight for each node. The grid must outlive this.
  ScorePosterior(const ScoreGrid& grid, const Eigen::ArrayXd& prior);

  void observe(int task, double score);

  [[nodiscard]] const ScoreGrid& grid() const { return *grid_; }
  [[nodiscard]] std::span<const SeenTask> seen() const { return seen_; }
  [[nodiscard]] Eigen::VectorXf node_weights() const;
  [[nodiscard]] ScoreMoments moments() const;
  [[nodiscard]] Eigen::ArrayXf expected_scores() const;
  [[nodiscard]] Eigen::VectorXd mean_factor_scores() const;

  /// How much one run of each task not yet seen would shrink the variance of the score.
  [[nodiscard]] Eigen::ArrayXf variance_reductions() const;
  [[nodiscard]] Eigen::ArrayXf fisher_information() const;

 private:
  /// Adds a task's evidence if `sign` is 1, and removes it if `sign` is -1.
  void update(const SeenTask& seen, double sign);
  [[nodiscard]] Eigen::ArrayXd node_passes() const;
  [[nodiscard]] Eigen::ArrayXf expected_scores(const Eigen::VectorXf& weights) const;
  [[nodiscard]] Eigen::ArrayXf factor_effect(const Eigen::VectorXd& factor_scores) const;

  const ScoreGrid* grid_;
  std::vector<SeenTask> seen_;
  Eigen::ArrayXd log_weights_;           ///< log w, without the factors' term.
  Eigen::MatrixXd projected_residuals_;  ///< h: factor by node.
  Eigen::MatrixXd factor_means_;         ///< mu: factor by node.
  Eigen::MatrixXd covariance_;           ///< S.
  // These start as ScoreGrid's sums, and each run replaces its task's share r_t by what was seen.
  Eigen::ArrayXd passes_;
  Eigen::ArrayXd noise_;
  Eigen::MatrixXd total_loadings_;
};

}  // namespace fewrun
