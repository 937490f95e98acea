#pragma once

#include <span>
#include <vector>

#include "compare/pair_ability.hpp"
#include "compare/paired_evidence.hpp"

// The difference between two systems on a whole benchmark, from the tasks that both have run.
//
// Those tasks count as they fell. The others are filled in from the task curves, with two unknowns:
// the gap in ability, and how often the two draw their luck on a task independently (rarely for
// near-copies, always for strangers). A change need not follow the curves, as when it breaks easy
// tasks, so hard, middling and easy tasks each get a further shift of their own, which stays
// uncertain until tasks of that kind have been run.

namespace fewrun {

/// A mixture of normal distributions.
class DifferenceBelief {
 public:
  void add(double weight, double mean, double variance);

  [[nodiscard]] double mean() const;
  [[nodiscard]] double chance_above(double value) const;
  [[nodiscard]] double quantile(double probability) const;

 private:
  struct Part {
    double weight;
    double mean;
    double sd;
  };
  std::vector<Part> parts_;  ///< The weights sum to 1.
};

struct PairedDifference {
  DifferenceBelief this_pass;    ///< Had both gone on to run every task. Exact once they have.
  DifferenceBelief over_trials;  ///< In the mean over fresh trials.
};

PairedDifference estimate_difference(std::span<const TaskCurve> curves,
                                     std::span<const PairedScore> pairs,
                                     const PairStanding& standing);

}  // namespace fewrun
