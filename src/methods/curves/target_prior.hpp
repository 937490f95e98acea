#pragma once

#include <Eigen/Core>
#include <optional>
#include <vector>

#include "methods/curves/lineage_regression.hpp"
#include "methods/curves/score_grid.hpp"
#include "methods/method.hpp"

// Turns hints about a target into a prior over the score grid. Each hint gives a forecast with mean
// m_i and standard deviation s_i on the arcsine scale: `like` gives that reference's score, `prior`
// is converted, and model, harness and date go through a LineageRegression. With w_i = 1 / s_i^2,
//
//   m     = sum w_i m_i / sum w_i
//   v     = min s_i^2 + sum w_i (m_i - m)^2 / (2 sum w_i)
//   prior = 0.9 (Student's t with 5 degrees of freedom, mean m and variance v) + 0.1 population
//
// No s_i is below one grid step. The hints overlap, so their precisions are not added, and any
// disagreement widens the prior. Without hints, the prior is the grid's `population`.
//
// The heavy tails and the population's share let runs overrule a wrong hint, but a confident wrong
// hint still biases an estimate from few runs.

namespace fewrun {

class TargetPrior {
 public:
  TargetPrior(std::vector<SystemInfo> references, const Eigen::VectorXf& scores);
  TargetPrior(const Json& saved, const Eigen::VectorXf& scores);

  [[nodiscard]] Json save() const;

  [[nodiscard]] std::optional<int> find_reference(std::string_view name) const;

  /// The prior probability of each node of the grid.
  [[nodiscard]] Eigen::ArrayXd weights(const TargetInfo& target, const ScoreGrid& grid) const;

 private:
  [[nodiscard]] std::vector<NormalForecast> forecasts(const TargetInfo& target) const;

  std::vector<SystemInfo> references_;
  Eigen::VectorXd arcsines_;
  LineageVariances variances_{};
};

}  // namespace fewrun
