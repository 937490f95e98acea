#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include "core/lineage.hpp"
#include "fewrun/error.hpp"
#include "methods/traces/correction.hpp"
#include "methods/traces/trace_methods.hpp"

namespace fewrun {
namespace {

constexpr const char* corrections_key = "trace_corrections";
constexpr int fewest_traced_references = 5;

class CorrectedEstimator final : public Estimator {
 public:
  CorrectedEstimator(std::unique_ptr<Estimator> base, std::span<const TraceCorrection> corrections,
                     std::vector<int> first_choice)
      : base_(std::move(base)),
        corrections_(corrections),
        first_choice_(std::move(first_choice)),
        predictions_(corrections.size()) {}

  [[nodiscard]] std::unique_ptr<Estimator> clone() const override {
    auto copy = std::make_unique<CorrectedEstimator>(base_->clone(), corrections_, first_choice_);
    copy->predictions_ = predictions_;
    copy->chosen_ = chosen_;
    return copy;
  }
  [[nodiscard]] std::vector<int> choose(const ChoiceRequest& request) const override {
    return base_->choose(request);
  }
  [[nodiscard]] std::vector<double> expected_scores() const override {
    return base_->expected_scores();
  }
  [[nodiscard]] const Posterior* posterior() const override { return base_->posterior(); }
  [[nodiscard]] std::optional<MapPoint> map_position() const override {
    return base_->map_position();
  }

  void follow(const Estimator& earlier) override { base_->follow(earlier); }

  void observe(const Observation& observation) override {
    for (auto [correction, predictions] : std::views::zip(corrections_, predictions_)) {
      const std::vector<float>* values = correction.input.find(observation);
      if (values == nullptr) continue;
      if (const auto prediction = correction.reader.predict(observation.task, *values)) {
        predictions.emplace(observation.task, *prediction);
      }
    }
    chosen_ = chosen_ || std::ranges::contains(first_choice_, observation.task);
    base_->observe(observation);
  }

  [[nodiscard]] Estimate estimate(double level) const override {
    // Two kinds of vector of one trace say much the same, so only the kind with the most traces is
    // used. A tie goes to the more helpful kind.
    const auto fullest = std::ranges::max_element(predictions_, {}, &TracePredictions::size);
    Estimate outcomes = base_->estimate(level);
    if (fullest->empty()) return outcomes;

    TargetTraces target{.count = static_cast<int>(fullest->size()),
                        .half_width = (level == 0.9 ? outcomes : base_->estimate(0.9)).half_width(),
                        .chosen = chosen_};
    for (const TracePrediction& prediction : std::views::values(*fullest)) {
      target.mean.centred_score += prediction.centred_score / target.count;
      target.mean.novelty += prediction.novelty / target.count;
    }
    return corrections_[fullest - predictions_.begin()].apply(std::move(outcomes), target);
  }

 private:
  using TracePredictions = std::map<int, TracePrediction>;  ///< By task, from its first trace.

  std::unique_ptr<Estimator> base_;
  std::span<const TraceCorrection> corrections_;
  /// The task that the base model would choose first. Results do not say how their tasks were
  /// picked, so they count as chosen by the model if they include this one.
  std::vector<int> first_choice_;
  std::vector<TracePredictions> predictions_;
  bool chosen_ = false;
};

class CorrectedModel final : public Model {
 public:
  /// `corrections` must not be empty, and must have the most helpful first.
  CorrectedModel(std::unique_ptr<Model> base, std::vector<TraceCorrection> corrections)
      : base_(std::move(base)), corrections_(std::move(corrections)) {}

  [[nodiscard]] std::unique_ptr<Estimator> start(const TargetInfo& target) const override {
    std::unique_ptr<Estimator> base = base_->start(target);
    const auto tasks = std::views::iota(0, task_count()) | std::ranges::to<std::vector>();
    std::vector<int> first_choice = base->choose({.candidates = tasks});
    return std::make_unique<CorrectedEstimator>(std::move(base), corrections_,
                                                std::move(first_choice));
  }
  [[nodiscard]] Json save() const override {
    Json saved = base_->save();
    for (const TraceCorrection& each : corrections_) saved[corrections_key].push_back(each.save());
    return saved;
  }
  [[nodiscard]] int task_count() const override { return base_->task_count(); }
  [[nodiscard]] bool chooses(Selection rule) const override { return base_->chooses(rule); }
  [[nodiscard]] bool chooses_nested_sets() const override { return base_->chooses_nested_sets(); }
  [[nodiscard]] int usual_trials() const override { return base_->usual_trials(); }
  [[nodiscard]] std::vector<MapPoint> reference_map() const override {
    return base_->reference_map();
  }
  [[nodiscard]] std::vector<VectorSpace> spaces() const override {
    std::vector<VectorSpace> all;
    for (const TraceCorrection& each : corrections_) all.push_back(each.input.space);
    return all;
  }

 private:
  std::unique_ptr<Model> base_;
  std::vector<TraceCorrection> corrections_;
};

/// A target may be of a new family, or a new model of a known family whose traces resemble its
/// relatives'. So the folds hold out both families and models, which count equally.
std::vector<Fold> family_and_model_folds(std::vector<SystemInfo> systems) {
  std::vector<Fold> folds = inner_folds(systems, 5);
  if (strictest_holdout(systems) != Holdout::family) return folds;
  for (SystemInfo& system : systems) {
    system.family = system.model.empty() ? system.name : model_key(system.model);
  }
  std::ranges::move(inner_folds(systems, 5), std::back_inserter(folds));
  return folds;
}

}  // namespace

std::unique_ptr<Model> fit_with_traces(const References& references, const FitOptions& options,
                                       const Method& base) {
  std::unique_ptr<Model> model = base.fit(references, options);
  std::vector<const TraceView*> views;
  for (const TraceView& view : references.views) {
    const ViewShape shape = view_shape(view);
    if (shape.systems >= fewest_traced_references && shape.length > 0) views.push_back(&view);
  }
  if (views.empty()) return model;

  const std::vector<Fold> folds = family_and_model_folds(references.systems);
  const FoldModels base_models = fit_folds(
      references, folds, [&](const References& training) { return base.fit(training, options); });
  std::vector<TraceCorrection> corrections;
  for (const TraceView* view : views) {
    if (auto correction = fit_correction(references, *view, folds, base_models, options.seed)) {
      corrections.push_back(std::move(*correction));
    }
  }
  if (corrections.empty()) return model;
  std::ranges::stable_sort(corrections, {}, [](const TraceCorrection& correction) {
    return correction.error_ratio.at(1) + correction.error_ratio.at(5);
  });
  return std::make_unique<CorrectedModel>(std::move(model), std::move(corrections));
}

std::unique_ptr<Model> load_with_traces(const Json& saved, const Method& base) {
  std::unique_ptr<Model> model = base.load(saved);
  if (!saved.contains(corrections_key) || saved.at(corrections_key).empty()) return model;
  std::vector<TraceCorrection> corrections;
  for (const Json& entry : saved.at(corrections_key)) {
    corrections.push_back(TraceCorrection::load(entry));
    if (corrections.back().reader.centres.cols() != model->task_count()) {
      fail("its trace weights are for other tasks");
    }
  }
  return std::make_unique<CorrectedModel>(std::move(model), std::move(corrections));
}

}  // namespace fewrun
