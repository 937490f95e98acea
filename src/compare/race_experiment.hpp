#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "compare/named_sessions.hpp"
#include "live/loop.hpp"
#include "methods/method.hpp"
#include "model/model.hpp"

namespace fewrun {

/// The statistics of a race. Each run goes to the candidate for which it raises the winner's
/// expected score most, per dollar if asked. The candidate's own session chooses the task.
class RaceExperiment final : public live::Experiment {
 public:
  /// The options must outlive it. Any systems of the loop after `names` have withdrawn. `levels` is
  /// empty unless the candidates are a sweep's cells.
  RaceExperiment(const std::shared_ptr<const Calibration>& calibration,
                 std::span<const std::string> names, const RaceOptions& options,
                 Levels levels = {});

  std::optional<live::Choice> ask() override;
  bool reserve(live::Choice choice) override;
  void tell(const live::TaskRuns& runs) override;
  [[nodiscard]] bool has_enough(std::span<const live::TaskRuns> waiting) const override;
  void show(const live::LoopStatus& status) const override;

  [[nodiscard]] RaceLead lead() const;
  [[nodiscard]] std::span<const NamedSession> candidates() const { return candidates_; }

 private:
  /// How the study stands. It is kept until the next run.
  struct Standings {
    int leader = 0;
    int second = 0;
    double chance = 0;  ///< As in `RaceLead`.
    std::vector<double> information_values;
  };

  [[nodiscard]] const Standings& standings() const;
  [[nodiscard]] bool has_clear_leader() const;
  /// The tasks that only one of the best two has run, each for the other. The race does not end
  /// while there are any, since systems that defy the curves can be misplaced by different tasks.
  [[nodiscard]] std::vector<live::Choice> unmatched_runs() const;
  /// Each candidate's cost of a run, against the others'.
  [[nodiscard]] std::vector<double> relative_costs() const;

  /// For each cell of a sweep, counting pending runs: the runs of its least tried level, its own,
  /// and then those of its other levels in ascending order.
  [[nodiscard]] std::vector<std::vector<int>> runs_of_levels() const;
  /// The candidates, the most deserving first.
  [[nodiscard]] std::vector<int> by_worth() const;

  const RaceOptions& options_;
  Levels levels_;
  std::vector<NamedSession> candidates_;
  std::vector<int> scored_runs_;
  std::vector<std::optional<double>> costs_;
  std::shared_ptr<const Model> model_;
  Study study_;
  /// By candidate: the broken tasks that the study was told as failures.
  std::vector<std::set<int>> counted_as_failed_;
  mutable std::optional<Standings> standings_;
};

}  // namespace fewrun
