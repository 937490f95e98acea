#pragma once

#include <Eigen/Core>
#include <optional>
#include <vector>

#include "methods/curves/lineage_regression.hpp"
#include "methods/curves/score_grid.hpp"
#include "methods/method.hpp"

namespace fewrun {

/// Turns what the user knows of a target into a prior over the score grid.
class TargetPrior {
 public:
  TargetPrior(std::vector<SystemInfo> references, const Eigen::VectorXf& scores);
  TargetPrior(const Json& saved, const Eigen::VectorXf& scores);

  [[nodiscard]] Json save() const;

  [[nodiscard]] std::optional<int> find_reference(std::string_view name) const;

  /// Heavy-tailed, and never below a share of the population's, so that runs overrule a wrong hint.
  [[nodiscard]] Eigen::ArrayXd weights(const TargetInfo& target, const ScoreGrid& grid) const;

 private:
  [[nodiscard]] std::vector<NormalForecast> forecasts(const TargetInfo& target) const;

  std::vector<SystemInfo> references_;
  Eigen::VectorXd angles_;
  LineageVariances variances_{};
};

}  // namespace fewrun
