#pragma once

#include <span>
#include <vector>

#include "fewrun/live.hpp"
#include "live/loop.hpp"

namespace fewrun {

/// One system on a suite, which may be of one benchmark, as the live loop drives it.
class EstimateExperiment final : public live::Experiment {
 public:
  /// All three must outlive it.
  EstimateExperiment(const Suite& suite, std::span<Session> sessions, const RunOptions& options);

  std::optional<live::Choice> ask() override;
  bool reserve(live::Choice choice) override;
  void tell(const live::TaskRuns& runs) override;
  [[nodiscard]] bool has_enough(std::span<const live::TaskRuns> waiting) const override;
  void show(const live::LoopStatus& status) const override;

  [[nodiscard]] const std::vector<RunStep>& history() const { return history_; }

 private:
  [[nodiscard]] bool meets_goal(std::span<const Session> sessions,
                                std::span<const Estimate> estimates) const;
  [[nodiscard]] bool is_narrow_enough(std::span<const Session> sessions,
                                      std::span<const Estimate> estimates,
                                      const Estimate& mean) const;

  const Suite& suite_;
  std::span<Session> sessions_;
  const RunOptions& options_;
  std::vector<Estimate> estimates_;  ///< Of the sessions as they stand.
  std::vector<RunStep> history_;
  std::optional<double> spent_usd_;
};

}  // namespace fewrun
