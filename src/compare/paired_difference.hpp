#pragma once

#include <span>
#include <vector>

#include "compare/pair_ability.hpp"
#include "compare/paired_evidence.hpp"

// The difference between two systems on a whole benchmark, from the tasks that both have run.
//
// Observed differences count as they are, and those on the other tasks are imputed. Given a gap g
// in ability, the task curves give the two systems' chances p and q on each task, and
//
//     P(win)  = r * p * (1 - q) + (1 - r) * max(p - q, 0)
//     P(loss) = r * q * (1 - p) + (1 - r) * max(q - p, 0)
//
// where r is the share of tasks on which their outcomes are independent: near 0 for near-copies and
// 1 for unrelated systems. g has a Laplace prior of scale 1.2, and r a uniform prior on six values.
// A fractional difference d counts as |d| of a win or loss and 1 - |d| of a tie.
//
// A change need not follow the curves, so the hard, middling and easy tasks each have a further
// shift in their mean difference. It has the prior Normal(0, 0.04^2), and is updated by the
// residuals of the band's observed tasks. Given g, the sum over the unobserved tasks is normal:
//
//     mean     = sum(p - q) + sum over bands of n * E[shift]
//     variance = dispersion * sum(Var[d]) + (0.2 * sum(p - q))^2 + sum over bands of n^2 Var[shift]
//
// Here n counts a band's unobserved tasks. The dispersion, (1 + sum(d^2)) / (1 + sum(|d|)) over the
// observed tasks, also divides the log likelihood. The posterior mixes these normals over g.
//
// Until most tasks have run, the result rests on the curves. It can understate a change that hits
// easy and hard tasks alike, such as random crashes.

namespace fewrun {

/// The posterior of the difference in score, as a mixture of normal distributions.
class DifferencePosterior {
 public:
  void add(double weight, double mean, double variance);

  [[nodiscard]] double mean() const;
  [[nodiscard]] double chance_above(double value) const;
  [[nodiscard]] double quantile(double probability) const;

 private:
  struct Component {
    double weight;
    double mean;
    double sd;
  };
  std::vector<Component> components_;  ///< The weights sum to 1.
};

struct PairedDifference {
  /// The difference if both went on to run the remaining tasks. It is exact once they have.
  DifferencePosterior this_pass;
  /// The difference in expected score over fresh trials, which allows for noise in those observed.
  DifferencePosterior over_trials;
};

PairedDifference estimate_difference(std::span<const TaskCurve> curves,
                                     std::span<const PairedScore> pairs,
                                     const PairAbilities& abilities);

}  // namespace fewrun
