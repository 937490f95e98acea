#include "methods/curves/held_out_errors.hpp"

#include <algorithm>
#include <cmath>

#include "core/random.hpp"
#include "fewrun/parallel.hpp"
#include "math/folds.hpp"
#include "methods/curves/assessment.hpp"
#include "methods/curves/task_choice.hpp"

namespace fewrun {
namespace {

struct InnerSplit {
  Fold fold;
  bool later = false;
};

/// The newest quarter from the rest, and the quarter before it from the first half.
std::vector<InnerSplit> splits_in_time(std::span<const SystemInfo> systems) {
  std::vector<int> dated;
  for (int system = 0; system < std::ssize(systems); ++system) {
    if (!systems[system].date.empty()) dated.push_back(system);
  }
  std::ranges::stable_sort(dated, {}, [&](int system) { return systems[system].date; });
  if (dated.size() < 8 || systems[dated.front()].date == systems[dated.back()].date) return {};
  const auto quarter = [&](int count) { return dated.begin() + std::ssize(dated) * count / 4; };
  return {{{{dated.begin(), quarter(3)}, {quarter(3), dated.end()}}, true},
          {{{dated.begin(), quarter(2)}, {quarter(2), quarter(3)}}, true}};
}

/// Replays references against a model that has not seen them.
struct SplitReplay {
  const OutcomeMatrix& outcomes;
  const CurveModel& model;
  const ScoreGrid& grid;
  std::span<const int> sizes;

  void add_errors(HeldOutError label, double truth, Random random,
                  std::vector<HeldOutError>& errors) const {
    std::vector<int> left;
    for (const Cell& cell : outcomes.cells(label.system)) left.push_back(cell.task);
    // The truth of a partial reference is mostly its own runs, so few of those may be shown.
    const bool complete = std::ssize(left) > 0.9 * outcomes.tasks();
    const double most = (complete ? 0.8 : 0.3) * std::ssize(left);
    if (!label.chosen) random.shuffle(left);

    ScorePosterior posterior(grid, grid.population);
    for (; label.size < std::ssize(sizes) && sizes[label.size] <= most; ++label.size) {
      while (std::ssize(posterior.seen()) < sizes[label.size]) {
        const int task =
            label.chosen ? choose_tasks(posterior, left, 1).front() : left[posterior.seen().size()];
        if (label.chosen) std::erase(left, task);
        const std::span<const Outcome> trials = outcomes.trials(label.system, task);
        posterior.observe(task, trials[random.below(std::ssize(trials))].score);
      }
      const Assessment assessment = assess(posterior, model);
      label.ratio = std::abs(angle_of(truth) - angle_of(assessment.score)) / assessment.angle_sd;
      errors.push_back(label);
    }
  }
};

std::vector<HeldOutError> errors_in_split(const References& references,
                                          std::span<const double> scores,
                                          std::span<const int> sizes, const InnerSplit& split,
                                          const Random& random) {
  std::vector<double> training_scores;
  for (const int system : split.fold.training) training_scores.push_back(scores[system]);
  const CurveModel model =
      fit_curve_model(references.outcomes.select(split.fold.training), training_scores);
  const ScoreGrid grid(model);
  const SplitReplay replay{references.outcomes, model, grid, sizes};

  // A replay's work grows with the number of tasks, so a large bank replays a sample.
  std::vector<int> targets = split.fold.held_out;
  random.fork("targets").shuffle(targets);
  targets.resize(std::min<std::size_t>(targets.size(), std::clamp(100'000 / grid.tasks(), 12, 60)));
  std::vector<HeldOutError> errors;
  for (const int system : targets) {
    for (const bool chosen : {true, false}) {
      replay.add_errors({.system = system, .chosen = chosen, .later = split.later}, scores[system],
                        random.fork(system), errors);
    }
  }
  return errors;
}

}  // namespace

std::vector<HeldOutError> held_out_errors(const References& references,
                                          std::span<const double> scores,
                                          std::span<const int> sizes, std::uint64_t seed) {
  std::vector<InnerSplit> splits = splits_in_time(references.systems);
  for (Fold& fold : inner_folds(references.systems, 6)) {
    splits.push_back({.fold = std::move(fold)});
  }
  std::vector<std::vector<HeldOutError>> by_split(splits.size());
  parallel_for(std::ssize(splits), [&](int split) {
    by_split[split] = errors_in_split(references, scores, sizes, splits[split],
                                      Random(seed).fork("intervals").fork(split));
  });
  std::vector<HeldOutError> errors;
  for (const auto& part : by_split) errors.insert(errors.end(), part.begin(), part.end());
  return errors;
}

}  // namespace fewrun
