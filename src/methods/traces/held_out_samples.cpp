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
  const double reach = student_quantile((1 + level) / 2, degrees_of_freedom) * error.at(size);
  return {score, std::max(score - reach, 0.0), std::min(score + reach, 1.0), level};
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
  parallel_for(std::ssize(folds),
               [&](int fold) { models[fold] = fit(references.select(folds[fold].training)); });
  return models;
}

Rehearsal::Rehearsal(const References& references, const TraceView& view, RehearsalPlan plan)
    : references_(&references),
      view_(&view),
      plan_(std::move(plan)),
      truths_(completed_scores(references.outcomes)) {
  std::map<std::string, int> models;
  for (const auto& [system, traces] : std::views::zip(references.systems, view.systems)) {
    const std::string key = system.model.empty() ? system.name : model_key(system.model);
    groups_.push_back(models.emplace(key, models.size()).first->second);
    std::vector<int>& tasks = traced_tasks_.emplace_back();
    for (const int task : std::views::keys(*traces)) {
      if (plan_.tasks.empty() || std::ranges::binary_search(plan_.tasks, task))
        tasks.push_back(task);
    }
  }
  draw_takes();
}

std::vector<Take> Rehearsal::empty_takes() const {
  std::vector<Take> takes;
  for (int fold = 0; fold < plan_.folds.size(); ++fold) {
    for (const int system : plan_.folds[fold].held_out) {
      if (!traced_tasks_[system].empty()) takes.push_back({fold, system});
    }
  }
  return takes;
}

void Rehearsal::draw_takes() {
  const auto reaching = [&](int size) {
    return std::ranges::count_if(traced_tasks_, [&](const std::vector<int>& tasks) {
      return std::ssize(tasks) >= std::max(size, 1);
    });
  };
  std::erase_if(plan_.sizes, [&](int size) { return 2 * reaching(size) < reaching(1); });

  const std::vector<Take> parts = empty_takes();
  for (const Take& part : parts) {
    Random random = Random(plan_.seed).fork(references_->systems[part.system].name).fork(part.fold);
    std::vector<int> tasks = traced_tasks_[part.system];
    for (int draw = 0; draw * std::ssize(parts) < plan_.takes_per_size; ++draw) {
      random.shuffle(tasks);
      for (const int size : plan_.sizes) {
        if (size > std::ssize(tasks)) break;
        takes_.push_back({part.fold, part.system, {tasks.begin(), tasks.begin() + size}});
      }
    }
  }
}

Observation Rehearsal::observation(int system, int task) const {
  Observation made{.task = task, .vectors = {{view_->space, view_->systems[system]->at(task)}}};
  const std::span<const Outcome> trials = references_->outcomes.trials(system, task);
  if (!trials.empty()) made.score = trials.front().score;
  return made;
}

std::vector<Take> Rehearsal::chosen_takes(const Model& model, Take take) const {
  std::vector<int> candidates = traced_tasks_[take.system];
  const std::unique_ptr<Estimator> estimator = model.start({});
  std::vector<Take> takes;
  for (const int size : plan_.sizes) {
    if (size > std::ssize(traced_tasks_[take.system])) break;
    if (!model.chooses_nested_sets()) {
      take.tasks = estimator->choose({.count = size, .candidates = candidates});
    }
    while (std::ssize(take.tasks) < size) {
      const int task = take.tasks.emplace_back(estimator->choose({.candidates = candidates}).at(0));
      estimator->observe(observation(take.system, task));
      std::erase(candidates, task);
    }
    takes.push_back(take);
  }
  return takes;
}

Rehearsal Rehearsal::with_chosen_tasks(const FoldModels& models) const {
  const std::vector<Take> parts = empty_takes();
  std::vector<std::vector<Take>> chosen(parts.size());
  parallel_for(std::ssize(parts), [&](int part) {
    chosen[part] = chosen_takes(*models[parts[part].fold], parts[part]);
  });
  Rehearsal copy = *this;
  copy.takes_ = std::views::join(chosen) | std::ranges::to<std::vector>();
  return copy;
}

std::vector<Estimate> Rehearsal::perform(const FoldModels& models) const {
  std::vector<Estimate> estimates(takes_.size());
  parallel_for(std::ssize(takes_), [&](int index) {
    const Take& take = takes_[index];
    const std::unique_ptr<Estimator> estimator = models[take.fold]->start({});
    for (const int task : take.tasks) estimator->observe(observation(take.system, task));
    estimates[index] = estimator->estimate(0.9);
  });
  return estimates;
}

std::vector<int> Rehearsal::takes_of_size(int size) const {
  std::vector<int> indices;
  for (int index = 0; index < takes_.size(); ++index) {
    if (takes_[index].tasks.size() == size) indices.push_back(index);
  }
  return indices;
}

HeldOutSpread Rehearsal::spread(std::span<const Estimate> estimates) const {
  if (takes_.empty()) return {};
  std::set<int> groups;
  for (const Take& take : takes_) groups.insert(group(take.system));
  HeldOutSpread made{.error = {.sizes = sizes()},
                     .degrees_of_freedom = static_cast<int>(groups.size())};
  // A few like references can agree by luck, so one imagined group errs by five points.
  const double floor = square(0.05) / made.degrees_of_freedom;
  for (const int size : sizes()) {
    const std::vector<int> indices = takes_of_size(size);
    double sum = 0;
    for (const int index : indices) {
      sum += square(estimates[index].score - truth(takes_[index].system));
    }
    made.error.values.push_back(std::sqrt((sum / std::ssize(indices)) + floor));
  }
  return made;
}

}  // namespace fewrun
