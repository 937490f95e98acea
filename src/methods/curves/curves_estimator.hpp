#pragma once

#include <memory>

#include "methods/curves/interval_scale.hpp"
#include "methods/method.hpp"

namespace fewrun {

/// The default method's estimator for one target. The model and the scale must outlive it.
class CurvesEstimator final : public Estimator {
 public:
  /// `prior` has a weight for each node of the grid.
  CurvesEstimator(const CurveModel& model, const IntervalScale& scale,
                  std::shared_ptr<const ScoreGrid> grid, const Eigen::ArrayXd& prior)
      : model_(&model), scale_(&scale), grid_(std::move(grid)), posterior_(*grid_, prior) {}

  [[nodiscard]] std::unique_ptr<Estimator> clone() const override;
  [[nodiscard]] std::vector<int> choose(const ChoiceRequest& request) const override;
  void observe(const Observation& observation) override;
  [[nodiscard]] Estimate estimate(double level) const override;
  [[nodiscard]] std::vector<double> expected_scores() const override;
  [[nodiscard]] std::optional<MapPoint> map_position() const override;

  /// The estimate before the scale turns its standard deviation into an interval.
  [[nodiscard]] Assessment assessment() const { return assess(posterior_, *model_); }

 private:
  const CurveModel* model_;
  const IntervalScale* scale_;
  std::shared_ptr<const ScoreGrid> grid_;
  ScorePosterior posterior_;
};

}  // namespace fewrun
