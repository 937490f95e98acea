#pragma once

#include <vector>

#include "compare/comparison.hpp"
#include "live/loop.hpp"

namespace fewrun {

inline Session& session_of(CompareResult& result, int side) {
  return side == 0 ? result.a : result.b;
}

/// A comparison as the live loop drives it. It keeps the result's sessions and history up to date.
class CompareExperiment final : public live::Experiment {
 public:
  /// `sides` lists the sides that are run by a command, in the order of the loop's systems.
  CompareExperiment(Comparison& comparison, std::vector<int> sides, CompareResult& result,
                    const CompareOptions& options)
      : comparison_(comparison),
        with_crashes_(comparison),
        sides_(std::move(sides)),
        result_(result),
        options_(options) {}

  std::optional<live::Choice> ask() override;
  bool reserve(live::Choice choice) override { return comparison_.reserve(choice.task); }
  void tell(const live::TaskRuns& runs) override;
  [[nodiscard]] bool has_enough(std::span<const live::TaskRuns> waiting) const override;
  void show(const live::LoopStatus& status) const override;

  [[nodiscard]] int given_up() const { return given_up_; }
  /// The same comparison, with a score of 0 wherever a command broke on every attempt.
  [[nodiscard]] const Comparison& with_crashes() const { return with_crashes_; }

 private:
  void tell_scores(Comparison& comparison, const live::TaskRuns& runs,
                   bool errors_as_failures) const;

  Comparison& comparison_;
  Comparison with_crashes_;
  std::vector<int> sides_;
  CompareResult& result_;
  const CompareOptions& options_;
  Judgement latest_;
  int given_up_ = 0;
};

}  // namespace fewrun
