#pragma once

#include <span>

// A sequential test of whether two systems differ by more than two runs of one system would.
//
// Under the null hypothesis each task's difference d has mean zero, and is symmetric about zero if
// both systems had equally many trials. A bet on the sign of d is then fair, and the wealth
//
//     W = mean over b of the product over tasks of (1 + tanh(b * d))
//
// is a nonnegative martingale that starts at 1. The bet size b takes seven values, each with both
// signs. Where the trials are unequal, the factor is 1 + tanh(b) * d. By Ville's inequality, W ever
// reaches 1 / alpha with probability at most alpha, however often one looks. A planned last look
// also rejects on a sign test, at the part of alpha that the earlier looks left unspent.
//
// No task model is involved, but tasks must be independent and chosen without sight of their own
// outcomes. The last look is exact only for differences of -1, 0 and 1, and adding tasks after it
// raises the error rate above alpha.

namespace fewrun {

/// Two systems on one task.
struct PairedScore {
  int task = 0;
  double difference = 0;  ///< The first system's mean score minus the second's.
  /// Both had equally many trials, so the null distribution of `difference` is symmetric.
  bool symmetric = true;
};

/// The logarithm of the wealth W.
double log_evidence_of_difference(std::span<const PairedScore> pairs);

/// The last look's critical value: the least |wins - losses| that rejects after `decisive` tasks
/// that were not ties. It keeps the error rate of all looks together within `alpha`, and exceeds
/// `decisive` if no lead is enough.
int lead_needed_at_last_look(int decisive, double alpha);

/// Whether the test rejects. `last_look` promises that the number of tasks was fixed in advance,
/// and that none will be added.
bool differs_beyond_chance(std::span<const PairedScore> pairs, double alpha, bool last_look);

}  // namespace fewrun
