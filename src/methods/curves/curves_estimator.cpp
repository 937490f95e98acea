#include "methods/curves/curves_estimator.hpp"

#include <fmt/format.h>

#include "methods/curves/task_choice.hpp"
#include "methods/ranking.hpp"

namespace fewrun {
namespace {

std::vector<std::string> assessment_warnings(const Assessment& assessment) {
  std::vector<std::string> warnings;
  if (assessment.unlike_references) {
    warnings.emplace_back(
        "the target passes and fails unlike any reference, so the interval was widened; "
        "--guarantee gives one that does not rest on them");
  }
  if (assessment.above_references || assessment.below_references) {
    warnings.push_back(fmt::format(
        "the target looks {} than every reference, so the estimate is an extrapolation and the "
        "interval was widened",
        assessment.above_references ? "stronger" : "weaker"));
  }
  return warnings;
}

}  // namespace

std::unique_ptr<Estimator> CurvesEstimator::clone() const {
  return std::make_unique<CurvesEstimator>(*this);
}

std::vector<int> CurvesEstimator::choose(const ChoiceRequest& request) const {
  if (request.rule == Selection::fisher) {
    return highest_gains(posterior_.fisher_information(), request);
  }
  return choose_tasks(posterior_, request.candidates, request.count, request.pending,
                      request.costs);
}

void CurvesEstimator::observe(const Observation& observation) {
  if (observation.score) posterior_.observe(observation.task, *observation.score);
}

Estimate CurvesEstimator::estimate(double level) const {
  const Assessment assessed = assessment();
  const auto [low, high] = scale_->interval(assessed, std::ssize(posterior_.seen()), level);
  return {assessed.score, low, high, level, assessment_warnings(assessed)};
}

std::vector<double> CurvesEstimator::expected_scores() const {
  const Eigen::ArrayXf expected = posterior_.expected_scores();
  return {expected.begin(), expected.end()};
}

std::optional<MapPoint> CurvesEstimator::map_position() const {
  if (model_->factors.factor_scores.cols() < 2) return std::nullopt;
  const Eigen::VectorXd factor_scores = posterior_.mean_factor_scores();
  return MapPoint{factor_scores[0], factor_scores[1]};
}

}  // namespace fewrun
