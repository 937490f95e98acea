#pragma once

#include <span>
#include <vector>

#include "proxy/pace/training.hpp"

namespace fewrun::pace {

/// Stands in for a set of instances inside the inner folds.
///
/// A planned set was picked with every training system's target score, so its own cross-validated
/// error is far too small. What carries over to a fold is its *places* in the order of choice: the
/// first hundred, the second hundred, every third. The fold takes whatever instances hold those
/// places in its own order. This works alike for the best set, a rotated one, and one with gaps.
class Rehearsal {
 public:
  /// `available` is ascending, and `count` of it will be chosen.
  Rehearsal(const Pool& pool, Rule rule, std::span<const int> available, int count);

  /// What the fold would choose for this cohort; empty if the cohort ran nothing comparable.
  [[nodiscard]] Choice choose_in(const Pool& fold, const Cohort& cohort, Rule rule) const;

 private:
  int count_;
  std::vector<bool> benchmark_in_play_;
  std::vector<int> places_;  ///< Ascending; empty where the whole order is available.
};

}  // namespace fewrun::pace
