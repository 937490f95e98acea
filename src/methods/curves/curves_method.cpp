#include "methods/curves/curves_method.hpp"

#include "math/irt.hpp"
#include "methods/baselines.hpp"
#include "methods/curves/curve_storage.hpp"
#include "methods/curves/curves_estimator.hpp"
#include "methods/curves/target_prior.hpp"

namespace fewrun {
namespace {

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
    if (model_.factors.factor_scores.cols() < 2) return {};
    std::vector<MapPoint> points;
    for (const auto& row : model_.factors.factor_scores.rowwise())
      points.push_back({row[0], row[1]});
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
  // Saving and loading rounds the model, so a fresh calibration answers exactly as a saved one.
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
