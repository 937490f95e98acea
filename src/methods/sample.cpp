#include <algorithm>

#include "math/sampling.hpp"
#include "methods/baselines.hpp"
#include "methods/task_scores.hpp"

// The method `sample` reports the mean score of the tasks run, with Wilson's interval. The interval
// holds only if the tasks were drawn at random.

namespace fewrun {
namespace {

class SampleEstimator final : public Estimator {
 public:
  SampleEstimator(int tasks, double trial_share) : task_scores_(tasks), trial_share_(trial_share) {}

  [[nodiscard]] std::unique_ptr<Estimator> clone() const override {
    return std::make_unique<SampleEstimator>(*this);
  }

  void observe(const Observation& observation) override {
    if (observation.score) task_scores_.add(observation.task, *observation.score);
  }

  [[nodiscard]] Estimate estimate(double level) const override {
    const int sampled = task_scores_.tasks_run();
    const double mean = sampled > 0 ? std::clamp(task_scores_.total() / sampled, 0.0, 1.0) : 0.5;
    const auto [low, high] =
        sample_interval(mean, sampled, task_scores_.tasks(), trial_share_, level);
    return {mean, low, high, level};
  }

 private:
  TaskScores task_scores_;
  double trial_share_;
};

class SampleModel final : public Model {
 public:
  SampleModel(int tasks, double trial_share)
      : tasks_(tasks), trial_share_(std::clamp(trial_share, 0.0, 1.0)) {}

  [[nodiscard]] std::unique_ptr<Estimator> start(const TargetInfo& /*target*/) const override {
    return std::make_unique<SampleEstimator>(tasks_, trial_share_);
  }
  [[nodiscard]] Json save() const override {
    return {{"tasks", tasks_}, {"trial_share", trial_share_}};
  }
  [[nodiscard]] int task_count() const override { return tasks_; }

 private:
  int tasks_;
  double trial_share_;
};

}  // namespace

std::unique_ptr<Model> fit_sample(const References& references, const FitOptions& /*options*/) {
  return std::make_unique<SampleModel>(references.outcomes.tasks(),
                                       trial_variance_share(references.outcomes));
}

std::unique_ptr<Model> load_sample(const Json& saved) {
  return std::make_unique<SampleModel>(saved.at("tasks"), saved.at("trial_share"));
}

}  // namespace fewrun
