#pragma once

#include <span>
#include <vector>

#include "proxy/pace/methods.hpp"
#include "proxy/pace/training.hpp"

// Cross-validating a given set of instances without selection bias.
//
// A planned set was chosen with every training system's target score, so cross-validating those
// same instances gives an error that is far too small. A fold therefore keeps only the set's places
// in the method's order, such as the first hundred, the second hundred, or every third:
//
//     places       = { p : the whole pool's order[p] is in the set }
//     a fold's set = { the fold's own order[p] : p in places }
//
// This treats the best set, a rotated one and one with gaps alike. It assumes that instances at the
// same place are about equally predictive, so it misjudges a set that was picked for some other
// property, such as its topic within a benchmark.

namespace fewrun::pace {

/// Chooses, inside each inner fold, the counterpart of one set of instances.
class FoldSelection {
 public:
  /// `available` is the set, in ascending order. The best `count` of it will be used.
  FoldSelection(const Pool& pool, const Selector& selector, std::span<const int> available,
                int count);

  /// What the fold would choose for this cohort; empty if the cohort ran nothing comparable.
  [[nodiscard]] Choice choose_in(const Pool& fold, const Cohort& cohort,
                                 const Selector& selector) const;

 private:
  int count_;
  std::vector<bool> benchmark_allowed_;  ///< By source benchmark: whether the folds may use it.
  std::vector<int> places_;              ///< Ascending; empty where the whole order is available.
};

}  // namespace fewrun::pace
