#include "compare/compare_experiment.hpp"

#include <algorithm>

namespace fewrun {

std::optional<live::Choice> CompareExperiment::ask() {
  return comparison_.ask().transform([](int task) { return live::Choice{task}; });
}

void CompareExperiment::tell(const live::TaskRuns& runs) {
  tell_scores(comparison_, runs, options_.errors_as_failures);
  tell_scores(with_crashes_, runs, true);
  for (std::size_t system = 0; system < sides_.size(); ++system) {
    for (const Run& run : runs.by_system[system]) session_of(result_, sides_[system]).tell(run);
  }
  const auto has_no_score = [](const std::vector<Run>& own) {
    return std::ranges::none_of(own, &Run::has_score);
  };
  if (std::ranges::any_of(runs.by_system, has_no_score)) comparison_.exclude(runs.task);
  if (!comparison_.has_score(0, runs.task) || !comparison_.has_score(1, runs.task)) {
    ++given_up_;
    return;
  }
  latest_ = comparison_.judge();
  result_.history.push_back({result_.a.calibration().tasks[runs.task].id, latest_});
}

bool CompareExperiment::has_enough(std::span<const live::TaskRuns> waiting) const {
  const auto decides = [&](Comparison updated, bool errors_as_failures) {
    for (const live::TaskRuns& runs : waiting) tell_scores(updated, runs, errors_as_failures);
    return updated.is_decided(updated.judge());
  };
  const bool decided = waiting.empty() ? comparison_.is_decided(latest_)
                                       : decides(comparison_, options_.errors_as_failures);
  return decided && decides(with_crashes_, true);
}

void CompareExperiment::show(const live::LoopStatus& status) const {
  if (options_.on_progress) options_.on_progress(latest_, status);
}

void CompareExperiment::tell_scores(Comparison& comparison, const live::TaskRuns& runs,
                                    bool errors_as_failures) const {
  for (std::size_t system = 0; system < sides_.size(); ++system) {
    for (const Run& run : runs.by_system[system]) {
      if (run.score) comparison.tell(sides_[system], runs.task, *run.score);
    }
    if (errors_as_failures && runs.retries_exhausted[system])
      comparison.tell(sides_[system], runs.task, 0);
  }
}

}  // namespace fewrun
