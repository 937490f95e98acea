#pragma once

#include <Eigen/Core>
#include <span>
#include <vector>

#include "methods/curves/score_grid.hpp"

// What a target's runs say about its score. Each grid node is one hypothesis; under each, the
// target's factor coordinates have a normal posterior whose covariance all nodes share. Tasks that
// were run count as they fell, the rest by their chances. The order of the runs does not matter.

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
  [[nodiscard]] Eigen::VectorXd mean_coordinates() const;

  /// How much one run of each task not yet seen would shrink the variance of the score.
  [[nodiscard]] Eigen::ArrayXf variance_reductions() const;
  [[nodiscard]] Eigen::ArrayXf fisher_information() const;

 private:
  /// Adds a task's evidence, or with a sign of -1 takes it back.
  void account(const SeenTask& seen, double sign);
  [[nodiscard]] Eigen::ArrayXd node_passes() const;
  [[nodiscard]] Eigen::ArrayXf expected_scores(const Eigen::VectorXf& weights) const;
  [[nodiscard]] Eigen::ArrayXf factor_effect(const Eigen::VectorXd& coordinates) const;

  const ScoreGrid* grid_;
  std::vector<SeenTask> seen_;
  Eigen::ArrayXd log_weights_;   ///< Before the factors are allowed for.
  Eigen::MatrixXd pulls_;        ///< Factor by node: the sum of loadings times residuals.
  Eigen::MatrixXd coordinates_;  ///< Factor by node: `covariance_` times `pulls_`.
  Eigen::MatrixXd covariance_;
  // As in ScoreGrid, with what the runs have settled taken out.
  Eigen::ArrayXd passes_;
  Eigen::ArrayXd noise_;
  Eigen::MatrixXd exposure_;
};

}  // namespace fewrun
