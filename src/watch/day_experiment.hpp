#pragma once

#include <vector>

#include "live/loop.hpp"
#include "watch/today.hpp"

namespace fewrun {

/// One day of `watch`, as the live loop drives it.
class DayExperiment final : public live::Experiment {
 public:
  /// The options must outlive it.
  DayExperiment(Today today, const WatchOptions& options)
      : today_(std::move(today)), options_(options) {}

  std::optional<live::Choice> ask() override {
    return today_.ask().transform([](int task) { return live::Choice{.task = task}; });
  }

  bool reserve(live::Choice choice) override {
    today_.reserve(choice.task);
    return true;
  }

  void tell(const live::TaskRuns& told) override {
    const std::size_t before = runs_.size();
    runs_.append_range(told.by_system.front());
    const std::span own = std::span(runs_).subspan(before);
    if (options_.errors_as_failures && told.retries_exhausted.front()) own.back().score = 0;
    for (const Run& run : own) {
      if (run.score) today_.tell(told.task, *run.score);
    }
    if (own.empty() || !own.back().score) today_.give_up(told.task);
  }

  [[nodiscard]] bool has_enough(std::span<const live::TaskRuns> /*waiting*/) const override {
    return today_.is_settled();
  }

  void show(const live::LoopStatus& status) const override {
    if (options_.on_progress) options_.on_progress(today_.full_pass(), today_.runs_told(), status);
  }

  /// In order, with the broken ones.
  [[nodiscard]] const std::vector<Run>& runs() const { return runs_; }

 private:
  Today today_;
  const WatchOptions& options_;
  std::vector<Run> runs_;
};

}  // namespace fewrun
