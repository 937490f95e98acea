#include <algorithm>
#include <cmath>

#include "fewrun/error.hpp"
#include "math/distributions.hpp"
#include "math/irt.hpp"
#include "methods/baselines.hpp"

// The method `mean` ignores the target's runs. It reports the references' mean score with a
// Student's t prediction interval, and so shows the error to expect from no runs at all.

namespace fewrun {
namespace {

class MeanEstimator final : public Estimator {
 public:
  explicit MeanEstimator(std::span<const double> scores) : scores_(scores) {}

  [[nodiscard]] std::unique_ptr<Estimator> clone() const override {
    return std::make_unique<MeanEstimator>(*this);
  }
  void observe(const Observation& /*observation*/) override {}

  [[nodiscard]] Estimate estimate(double level) const override {
    const Eigen::Map<const Eigen::ArrayXd> scores(scores_.data(), std::ssize(scores_));
    const double count = scores.size();
    const double mean = scores.mean();
    if (count < 2) return {.score = mean, .level = level};
    const double variance = (scores - mean).square().sum() / (count - 1) * (1 + 1 / count);
    const double half_width = student_quantile((1 + level) / 2, count - 1) * std::sqrt(variance);
    return {mean, std::max(mean - half_width, 0.0), std::min(mean + half_width, 1.0), level};
  }

 private:
  std::span<const double> scores_;
};

class MeanModel final : public Model {
 public:
  MeanModel(std::vector<double> scores, int tasks) : scores_(std::move(scores)), tasks_(tasks) {
    if (scores_.empty()) fail("the method 'mean' needs at least one reference");
  }

  [[nodiscard]] std::unique_ptr<Estimator> start(const TargetInfo& /*target*/) const override {
    return std::make_unique<MeanEstimator>(scores_);
  }
  [[nodiscard]] Json save() const override { return {{"scores", scores_}, {"tasks", tasks_}}; }
  [[nodiscard]] int task_count() const override { return tasks_; }

 private:
  std::vector<double> scores_;
  int tasks_;
};

}  // namespace

std::unique_ptr<Model> fit_mean(const References& references, const FitOptions& /*options*/) {
  return std::make_unique<MeanModel>(completed_scores(references), references.outcomes.tasks());
}

std::unique_ptr<Model> load_mean(const Json& saved) {
  return std::make_unique<MeanModel>(saved.at("scores").get<std::vector<double>>(),
                                     saved.at("tasks"));
}

}  // namespace fewrun
