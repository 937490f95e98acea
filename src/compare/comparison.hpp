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

/// Two systems, A (side 0) and B (side 1), on one benchmark, by ask and tell. A copy is independent
/// of the original.
class Comparison {
 public:
  explicit Comparison(const Calibration& calibration, ComparisonOptions options = {});

  /// The open task that best tells the two apart. It is closed from then on.
  std::optional<int> ask();
  /// Takes a task out of the choice, as `ask` does. False if it was not open.
  bool reserve(int task);
  /// Takes a task out of the choice without counting it as chosen.
  void bar(int task);
  void tell(int side, int task, double score);

  /// Safe to call after every task. `last_look` promises that the number of tasks was fixed in
  /// advance and that this is the end, and then needs less evidence.
  [[nodiscard]] Judgement judge(bool last_look = false) const;

  /// Of the tasks that both have a score on, in task order.
  [[nodiscard]] std::vector<PairedScore> pairs() const;
  [[nodiscard]] bool has_score(int side, int task) const { return cells_[side][task].trials > 0; }
  [[nodiscard]] std::vector<int> open_tasks() const;
  /// Whether this side all but always passed, or failed, these of its tasks, against all odds: a
  /// sign that they were picked for that, which makes any rerun look different.
  [[nodiscard]] bool looks_picked_by_outcome(int side, std::span<const int> tasks) const;

 private:
  [[nodiscard]] std::vector<Cell> scored_cells(int side) const;
  [[nodiscard]] PairStanding standing() const;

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
