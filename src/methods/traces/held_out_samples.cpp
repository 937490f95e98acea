#include "methods/traces/held_out_samples.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <set>
#include <string>
#include <utility>

#include "core/lineage.hpp"
#include "core/random.hpp"
#include "fewrun/error.hpp"
#include "fewrun/parallel.hpp"
#include "math/distributions.hpp"
#include "math/irt.hpp"
#include "methods/replay.hpp"

namespace fewrun {

double BySize::at(int size) const {
  const auto above = std::ranges::upper_bound(sizes, size) - sizes.begin();
  if (above == 0) return values.front();
  if (above == std::ssize(sizes)) return values.back();
  const double from = std::log1p(sizes[above - 1]);
  return std::lerp(values[above - 1], values[above],
                   (std::log1p(size) - from) / (std::log1p(sizes[above]) - from));
}

Json BySize::save() const { return {{"tasks", sizes}, {"values", values}}; }

BySize BySize::load(const Json& saved) {
  BySize loaded{.sizes = saved.at("tasks"), .values = saved.at("values")};
  if (loaded.sizes.empty() || loaded.sizes.size() != loaded.values.size() || loaded.sizes[0] < 0 ||
      !std::ranges::is_sorted(loaded.sizes)) {
    fail("a table by number of tasks is malformed");
  }
  return loaded;
}

Estimate HeldOutSpread::around(double score, int size, double level) const {
  const double half_width = student_quantile((1 + level) / 2, degrees_of_freedom) * error.at(size);
  return {score, std::max(score - half_width, 0.0), std::min(score + half_width, 1.0), level};
}

Json HeldOutSpread::save() const {
  return {{"error", error.save()}, {"degrees_of_freedom", degrees_of_freedom}};
}

HeldOutSpread HeldOutSpread::load(const Json& saved) {
  return {.error = BySize::load(saved.at("error")),
          .degrees_of_freedom = std::max(saved.at("degrees_of_freedom").get<int>(), 1)};
}

double best_share(const Eigen::ArrayXd& steps, const Eigen::ArrayXd& errors) {
  const auto error_at = [&](int hundredths) {
    return (errors - steps * (hundredths / 100.0)).abs().sum();
  };
  return std::ranges::min(std::views::iota(0, 101), {}, error_at) / 100.0;
}

FoldModels fit_folds(const References& references, std::span<const Fold> folds,
                     const std::function<std::unique_ptr<Model>(const References&)>& fit) {
  FoldModels models(folds.size());
  for_each_training_set(references, folds, [&](int fold, const References& training) {
    models[fold] = fit(training);
  });
  return models;
}

TraceValidation::TraceValidation(const References& references, const TraceView& view,
                                 SamplingPlan plan)
    : references_(&references), view_(&view), plan_(std::move(plan)) {
  std::map<std::string, int> models;
  std::vector<int> groups;
  for (const auto& [system, traces] : std::views::zip(references.systems, view.systems)) {
    groups.push_back(models.emplace(model_or_name(system), models.size()).first->second);
    traced_tasks_.emplace_back(std::from_range, std::views::keys(*traces));
  }

  const auto reaching = [&](int size) {
    return std::ranges::count_if(traced_tasks_, [&](const std::vector<int>& tasks) {
      return std::ssize(tasks) >= std::max(size, 1);
    });
  };
  std::erase_if(plan_.sizes, [&](int size) { return 2 * reaching(size) < reaching(1); });

  const std::vector<double> truths = completed_scores(references);
  for (int fold = 0; fold < plan_.folds.size(); ++fold) {
    for (const int system : plan_.folds[fold].held_out) {
      if (traced_tasks_[system].empty()) continue;
      targets_.push_back(
          {.fold = fold, .system = system, .truth = truths[system], .group = groups[system]});
    }
  }
}

std::vector<HeldOutSample> TraceValidation::replay_all(const FoldModels& models,
                                                       bool chosen) const {
  std::vector<std::vector<HeldOutSample>> samples(targets_.size());
  parallel_for(std::ssize(targets_), [&](int index) {
    const HeldOutSample& target = targets_[index];
    const Model& model = *models[target.fold];
    const std::unique_ptr<Estimator> fresh = model.start({});
    const RecordedSystem recorded(*references_, target.system, {&view_->space, 1});
    std::vector<int> tasks = traced_tasks_[target.system];
    const std::span<const int> budgets(plan_.sizes.begin(),
                                       std::ranges::upper_bound(plan_.sizes, std::ssize(tasks)));
    const auto record = [&](const Estimator& estimator, const ReplayProgress& shown) {
      HeldOutSample& sample = samples[index].emplace_back(target);
      sample.tasks = shown.tasks;
      sample.estimate = estimator.estimate(0.9);
    };
    if (chosen) {
      replay(*fresh, tasks, recorded, {budgets, !model.chooses_nested_sets()}, record);
      return;
    }
    Random random =
        Random(plan_.seed).fork(references_->systems[target.system].name).fork(target.fold);
    for (int draw = 0; draw * std::ssize(targets_) < plan_.samples_per_size; ++draw) {
      random.shuffle(tasks);
      replay(*fresh, {}, recorded, {.budgets = budgets, .order = tasks}, record);
    }
  });
  return std::views::join(samples) | std::ranges::to<std::vector>();
}

std::vector<HeldOutSample> TraceValidation::on_random_tasks(const FoldModels& models) const {
  return replay_all(models, false);
}

std::vector<HeldOutSample> TraceValidation::on_chosen_tasks(const FoldModels& models) const {
  return replay_all(models, true);
}

HeldOutSpread TraceValidation::spread(std::span<const HeldOutSample> samples) const {
  if (samples.empty()) return {};
  std::set<int> groups;
  for (const HeldOutSample& sample : samples) groups.insert(sample.group);
  HeldOutSpread spread{.error = {.sizes = sizes()},
                       .degrees_of_freedom = static_cast<int>(groups.size())};
  // A few similar references can agree by luck, so add a pseudo-group whose error is 5 points.
  const double floor = square(0.05) / spread.degrees_of_freedom;
  for (const int size : sizes()) {
    double sum = 0;
    int count = 0;
    for (const HeldOutSample& sample : samples) {
      if (sample.tasks.size() != size) continue;
      sum += square(sample.estimate.score - sample.truth);
      ++count;
    }
    spread.error.values.push_back(std::sqrt((sum / count) + floor));
  }
  return spread;
}

}  // namespace fewrun
