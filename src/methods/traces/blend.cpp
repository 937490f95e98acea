#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>
#include <utility>

#include "fewrun/error.hpp"
#include "methods/baselines.hpp"
#include "methods/traces/geometry.hpp"
#include "methods/traces/trace_methods.hpp"

// Johnson and Helm's blend of the methods `irt` and `geometry`:
//
//   score = (1 - w) irt + w geometry,
//
// where w minimises the held-out absolute error at each number of tasks. The ends of the interval
// are blended in the same way, which allows for fully correlated errors.

namespace fewrun {
namespace {

struct BlendFit {
  std::unique_ptr<Model> irt;
  std::unique_ptr<Model> geometry;
  BySize geometry_share;
};

/// `irt` holds the IRT model's estimates on the same samples as the geometry's.
BySize best_geometry_shares(const ValidatedGeometry& geometry, std::span<const HeldOutSample> irt) {
  BySize shares;
  for (const int size : geometry.validation.sizes()) {
    if (size == 0) continue;
    std::vector<double> steps;
    std::vector<double> errors;
    for (const auto& [by_geometry, by_irt] : std::views::zip(geometry.samples, irt)) {
      if (by_irt.tasks.size() != size) continue;
      steps.push_back(by_geometry.estimate.score - by_irt.estimate.score);
      errors.push_back(by_irt.truth - by_irt.estimate.score);
    }
    shares.sizes.push_back(size);
    shares.values.push_back(best_share(Eigen::ArrayXd::Map(steps.data(), std::ssize(steps)),
                                       Eigen::ArrayXd::Map(errors.data(), std::ssize(errors))));
  }
  return shares;
}

class BlendEstimator final : public Estimator {
 public:
  BlendEstimator(const BlendFit& fit, const TargetInfo& target)
      : fit_(&fit), irt_(fit.irt->start(target)), geometry_(fit.geometry->start(target)) {}
  BlendEstimator(const BlendEstimator& other)
      : fit_(other.fit_),
        irt_(other.irt_->clone()),
        geometry_(other.geometry_->clone()),
        graded_(other.graded_),
        traced_(other.traced_) {}

  [[nodiscard]] std::unique_ptr<Estimator> clone() const override {
    return std::make_unique<BlendEstimator>(*this);
  }
  [[nodiscard]] std::vector<int> choose(const ChoiceRequest& request) const override {
    return irt_->choose(request);
  }
  [[nodiscard]] std::vector<double> expected_scores() const override {
    return irt_->expected_scores();
  }

  void observe(const Observation& observation) override {
    geometry_->observe(observation);
    irt_->observe(observation);
    if (observation.score) graded_.insert(observation.task);
    if (std::ranges::contains(observation.vectors, fit_->geometry->spaces().front(),
                              &TraceVector::space)) {
      traced_.insert(observation.task);
    }
  }

  [[nodiscard]] Estimate estimate(double level) const override {
    if (traced_.empty()) return irt_->estimate(level);
    const Estimate irt = irt_->estimate(level);
    const Estimate geometry = geometry_->estimate(level);
    const double share = geometry_share();
    return {std::lerp(irt.score, geometry.score, share), std::lerp(irt.low, geometry.low, share),
            std::lerp(irt.high, geometry.high, share), level};
  }

 private:
  /// The weight w. It is scaled down where some outcomes have no trace, or exceed the largest
  /// cross-validated number of tasks, since those outcomes improve only the IRT estimate.
  [[nodiscard]] double geometry_share() const {
    if (graded_.empty()) return 1;
    const BySize& shares = fit_->geometry_share;
    const double matched = std::min<int>(traced_.size(), shares.sizes.back());
    return shares.at(std::ssize(graded_)) * std::min(matched / std::ssize(graded_), 1.0);
  }

  const BlendFit* fit_;
  std::unique_ptr<Estimator> irt_;
  std::unique_ptr<Estimator> geometry_;
  std::set<int> graded_;
  std::set<int> traced_;
};

class BlendModel final : public Model {
 public:
  explicit BlendModel(BlendFit fit) : fit_(std::move(fit)) {}

  [[nodiscard]] std::unique_ptr<Estimator> start(const TargetInfo& target) const override {
    return std::make_unique<BlendEstimator>(fit_, target);
  }
  [[nodiscard]] Json save() const override {
    return {{"irt", fit_.irt->save()},
            {"geometry", fit_.geometry->save()},
            {"geometry_share", fit_.geometry_share.save()}};
  }
  [[nodiscard]] int task_count() const override { return fit_.irt->task_count(); }
  [[nodiscard]] bool chooses(Selection rule) const override { return fit_.irt->chooses(rule); }
  [[nodiscard]] bool converged() const override { return fit_.irt->converged(); }
  [[nodiscard]] std::vector<VectorSpace> spaces() const override { return fit_.geometry->spaces(); }

 private:
  BlendFit fit_;
};

}  // namespace

std::unique_ptr<Model> fit_blend(const References& references, const FitOptions& options) {
  ValidatedGeometry geometry =
      fit_validated_geometry(references, best_geometry_view(references), options.seed);
  const auto fit_irt = [&](const References& training) { return fit_irt_model(training, options); };
  const std::vector<HeldOutSample> irt = geometry.validation.on_random_tasks(
      fit_folds(references, geometry.validation.folds(), fit_irt));
  return std::make_unique<BlendModel>(
      BlendFit{.irt = fit_irt(references),
               .geometry = std::move(geometry.model),
               .geometry_share = best_geometry_shares(geometry, irt)});
}

std::unique_ptr<Model> load_blend(const Json& saved) {
  BlendFit fit{.irt = load_irt_model(saved.at("irt")),
               .geometry = load_geometry(saved.at("geometry")),
               .geometry_share = BySize::load(saved.at("geometry_share"))};
  if (fit.irt->task_count() != fit.geometry->task_count()) fail("its two parts differ in tasks");
  return std::make_unique<BlendModel>(std::move(fit));
}

}  // namespace fewrun
