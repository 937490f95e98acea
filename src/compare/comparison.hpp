#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compare/pair_ability.hpp"
#include "compare/paired_evidence.hpp"
#include "fewrun/calibration.hpp"
#include "fewrun/compare.hpp"

namespace fewrun {

/// Compares two systems, A (side 0) and B (side 1): `ask` for a task, `tell` its scores, `judge`. A
/// task is open while it may still be chosen. A copy is independent of the original.
class Comparison {
 public:
  explicit Comparison(const Calibration& calibration, ComparisonOptions options = {});

  /// Chooses and closes the open task that best separates the two, or at times a random one.
  std::optional<int> ask();
  /// Closes a task and counts it as chosen, as `ask` does. Returns false if it was not open.
  bool reserve(int task);
  /// Closes a task without counting it as chosen.
  void exclude(int task);
  void tell(int side, int task, double score);

  /// Safe to call after every task. `last_look` promises that the number of tasks was fixed in
  /// advance and has been reached; a verdict then needs less evidence.
  [[nodiscard]] Judgement judge(bool last_look = false) const;

  /// The differences on the tasks that both have a score on, in task order.
  [[nodiscard]] std::vector<PairedScore> pairs() const;
  [[nodiscard]] bool has_score(int side, int task) const { return cells_[side][task].trials > 0; }
  [[nodiscard]] std::vector<int> open_tasks() const;
  /// Whether these tasks seem to have been selected by this side's outcomes: it passed or failed at
  /// least 98% of them, over 3 standard deviations from expectation, and has scores on others too.
  /// By regression to the mean, even a rerun would look different on such tasks.
  [[nodiscard]] bool looks_picked_by_outcome(int side, std::span<const int> tasks) const;

 private:
  [[nodiscard]] std::vector<Cell> scored_cells(int side) const;
  [[nodiscard]] PairAbilities abilities() const;

  ComparisonOptions options_;
  bool repeated_trials_;
  std::vector<TaskCurve> curves_;
  std::vector<double> costs_;
  std::vector<int> random_order_;
  std::array<std::vector<Cell>, 2> cells_;  ///< By side, then task.
  std::vector<bool> open_;
  int chosen_ = 0;
};

}  // namespace fewrun
