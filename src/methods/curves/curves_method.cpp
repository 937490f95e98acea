#include "methods/curves/curves_method.hpp"

#include <fmt/format.h>

#include "math/irt.hpp"
#include "methods/baselines.hpp"
#include "methods/curves/curve_storage.hpp"
#include "methods/curves/interval_scale.hpp"
#include "methods/curves/target_prior.hpp"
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

class CurvesEstimator final : public Estimator {
 public:
  CurvesEstimator(const CurveModel& model, const IntervalScale& scale,
                  std::shared_ptr<const ScoreGrid> grid, const Eigen::ArrayXd& prior)
      : model_(&model), scale_(&scale), grid_(std::move(grid)), posterior_(*grid_, prior) {}

  [[nodiscard]] std::unique_ptr<Estimator> clone() const override {
    return std::make_unique<CurvesEstimator>(*this);
  }

  [[nodiscard]] std::vector<int> choose(const ChoiceRequest& request) const override {
    if (request.rule == Selection::fisher) {
      return highest_gains(posterior_.fisher_information(), request);
    }
    return choose_tasks(posterior_, request.candidates, request.count, request.pending,
                        request.costs);
  }

  void observe(const Observation& observation) override {
    if (observation.score) posterior_.observe(observation.task, *observation.score);
  }

  [[nodiscard]] Estimate estimate(double level) const override {
    const Assessment assessment = assess(posterior_, *model_);
    const auto [low, high] = scale_->interval(assessment, std::ssize(posterior_.seen()), level);
    return {assessment.score, low, high, level, assessment_warnings(assessment)};
  }

  [[nodiscard]] std::vector<double> expected_scores() const override {
    const Eigen::ArrayXf expected = posterior_.expected_scores();
    return {expected.begin(), expected.end()};
  }

  [[nodiscard]] std::optional<MapPoint> map_position() const override {
    if (model_->factors.coordinates.cols() < 2) return std::nullopt;
    const Eigen::VectorXd coordinates = posterior_.mean_coordinates();
    return MapPoint{coordinates[0], coordinates[1]};
  }

 private:
  const CurveModel* model_;
  const IntervalScale* scale_;
  std::shared_ptr<const ScoreGrid> grid_;
  ScorePosterior posterior_;
};

class CurvesModel final : public Model {
 public:
  CurvesModel(CurveModel model, TargetPrior prior, IntervalScale scale)
      : model_(std::move(model)),
        prior_(std::move(prior)),
        scale_(std::move(scale)),
        grid_(std::make_shared<ScoreGrid>(model_)) {}

  [[nodiscard]] std::unique_ptr<Estimator> start(const TargetInfo& target) const override {
    const std::optional<int> like = prior_.find_reference(target.like);
    return std::make_unique<CurvesEstimator>(
        model_, scale_, like ? std::make_shared<ScoreGrid>(model_, like) : grid_,
        prior_.weights(target, *grid_));
  }

  [[nodiscard]] Json save() const override {
    return {{"tasks", save_curves(model_)}, {"prior", prior_.save()}, {"intervals", scale_.save()}};
  }
  [[nodiscard]] int task_count() const override { return grid_->tasks(); }
  [[nodiscard]] bool chooses(Selection rule) const override {
    return rule == Selection::best || rule == Selection::fisher;
  }

  [[nodiscard]] std::vector<MapPoint> reference_map() const override {
    if (model_.factors.coordinates.cols() < 2) return {};
    std::vector<MapPoint> points;
    for (const auto& row : model_.factors.coordinates.rowwise()) points.push_back({row[0], row[1]});
    return points;
  }

 private:
  CurveModel model_;
  TargetPrior prior_;
  IntervalScale scale_;
  std::shared_ptr<const ScoreGrid> grid_;
};

}  // namespace

std::unique_ptr<Model> fit_curves_model(const References& references, const FitOptions& options) {
  if (references.systems.empty()) return fit_sample(references, options);
  const std::vector<double> scores = completed_scores(references.outcomes);
  // Rounded as it will be stored, so that a saved calibration answers exactly as a fresh one.
  CurveModel model = load_curves(save_curves(fit_curve_model(references.outcomes, scores)));
  TargetPrior prior(references.systems, model.scores);
  return std::make_unique<CurvesModel>(
      std::move(model), std::move(prior),
      options.calibrate_intervals ? IntervalScale::measure(references, scores, options.seed)
                                  : IntervalScale());
}

std::unique_ptr<Model> load_curves_model(const Json& saved) {
  if (!saved.contains("intervals")) return load_sample(saved);
  CurveModel model = load_curves(saved.at("tasks"));
  TargetPrior prior(saved.at("prior"), model.scores);
  return std::make_unique<CurvesModel>(std::move(model), std::move(prior),
                                       IntervalScale(saved.at("intervals")));
}

}  // namespace fewrun
