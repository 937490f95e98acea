#pragma once

#include <span>

// Whether two systems' results differ by more than two runs of one system would.
//
// If they are one system, each task's difference has mean zero, on whatever tasks were chosen
// without sight of their own outcomes. A bet on its sign is then fair, so the wealth of a gambler
// who starts with 1 ever reaches 1/alpha with a chance of at most alpha (Ville's inequality),
// however often one looks. No task model is involved.

namespace fewrun {

/// Two systems on one task.
struct PairedScore {
  int task = 0;
  double difference = 0;  ///< Of their mean scores, first less second.
  /// Both had as many trials, so that under chance the difference is as likely as its negative.
  bool symmetric = true;
};

/// The log of the gambler's wealth, averaged over both directions and several stakes.
double log_evidence_of_difference(std::span<const PairedScore> pairs);

/// The least lead of wins over losses that counts at a last look after `decisive` tasks that were
/// not ties. It spends, exactly, the part of `alpha` that all earlier looks leave over. More than
/// `decisive` where no lead is enough.
int lead_needed_at_last_look(int decisive, double alpha);

/// `last_look` says that the number of tasks was fixed beforehand, and no more will be added.
bool differs_beyond_chance(std::span<const PairedScore> pairs, double alpha, bool last_look);

}  // namespace fewrun
