#include "methods/curves/held_out_errors.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "core/random.hpp"
#include "methods/curves/curves_estimator.hpp"
#include "methods/replay.hpp"

namespace fewrun {
namespace {

/// Makes two folds: one predicts the newest quarter from the rest, and one predicts the third
/// quarter from the oldest half. There are none with under eight dated systems, or with one date.
std::vector<Fold> folds_in_time(std::span<const SystemInfo> systems) {
  std::vector<int> dated;
  for (int system = 0; system < std::ssize(systems); ++system) {
    if (!systems[system].date.empty()) dated.push_back(system);
  }
  std::ranges::stable_sort(dated, {}, [&](int system) { return systems[system].date; });
  if (dated.size() < 8 || systems[dated.front()].date == systems[dated.back()].date) return {};
  const auto quarter = [&](int count) { return dated.begin() + std::ssize(dated) * count / 4; };
  return {{{dated.begin(), quarter(3)}, {quarter(3), dated.end()}},
          {{dated.begin(), quarter(2)}, {quarter(2), quarter(3)}}};
}

/// Adds an error for each size that the system ran enough tasks for. `label` says which system, and
/// how its tasks are picked.
void add_errors(const CurvesEstimator& fresh, const References& references, HeldOutError label,
                double truth, std::span<const int> sizes, Random random,
                std::vector<HeldOutError>& errors) {
  std::vector<int> tasks;
  for (const Cell& cell : references.outcomes.cells(label.system)) tasks.push_back(cell.task);
  // A partial reference's true score is largely inferred from its own runs, so showing many of
  // those would understate the error.
  const double most =
      (references.outcomes.ran_nearly_all(label.system) ? 0.8 : 0.3) * std::ssize(tasks);
  ReplaySchedule schedule{.budgets = {sizes.begin(), std::ranges::upper_bound(sizes, most)}};
  if (!label.chosen) {
    random.shuffle(tasks);
    schedule.order = tasks;
  }
  const RecordedSystem recorded(references, label.system, {},
                                [&](int /*task*/, int trials) { return random.below(trials); });
  replay(fresh, tasks, recorded, schedule,
         [&](const Estimator& estimator, const ReplayProgress& /*shown*/) {
           const Assessment assessment =
               static_cast<const CurvesEstimator&>(estimator).assessment();
           label.ratio =
               std::abs(arcsine_of(truth) - arcsine_of(assessment.score)) / assessment.arcsine_sd;
           errors.push_back(label);
           ++label.size;
         });
}

}  // namespace

std::vector<HeldOutError> held_out_errors(const References& references,
                                          std::span<const double> scores,
                                          std::span<const int> sizes, std::uint64_t seed) {
  std::vector<Fold> folds = folds_in_time(references.systems);
  const int folds_by_date = std::ssize(folds);
  folds.append_range(inner_folds(references.systems, 6));

  std::vector<std::vector<HeldOutError>> by_fold(folds.size());
  for_each_training_set(references, folds, [&](int fold, const References& training) {
    std::vector<double> training_scores;
    for (const int system : folds[fold].training) training_scores.push_back(scores[system]);
    const CurveModel model = fit_curve_model(training.outcomes, training_scores);
    const auto grid = std::make_shared<ScoreGrid>(model);
    const IntervalScale unmeasured;
    const CurvesEstimator fresh(model, unmeasured, grid, grid->population);

    // A replay's work grows with the number of tasks, so a large bank replays a sample.
    const Random random = Random(seed).fork("intervals").fork(fold);
    std::vector<int> targets = folds[fold].held_out;
    random.fork("targets").shuffle(targets);
    targets.resize(
        std::min<std::size_t>(targets.size(), std::clamp(100'000 / grid->tasks(), 12, 60)));
    for (const int system : targets) {
      for (const bool chosen : {true, false}) {
        add_errors(fresh, references,
                   {.system = system, .chosen = chosen, .newer = fold < folds_by_date},
                   scores[system], sizes, random.fork(system), by_fold[fold]);
      }
    }
  });
  return std::views::join(by_fold) | std::ranges::to<std::vector>();
}

}  // namespace fewrun
