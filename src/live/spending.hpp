#pragma once

#include <optional>
#include <span>

#include "live/ledger.hpp"

namespace fewrun::live {

/// One system's account against the budget.
struct Spending {
  /// Over all attempts that have ended, broken ones too. One that reported no cost is charged the
  /// stated cost per task, or else the mean of the others.
  double charged_usd = 0;
  /// What to set aside for an attempt under way: the 90th percentile of the costs so far, since
  /// the runs that finish first tend to be the cheap ones. Unset while nothing is known.
  std::optional<double> reserve_usd;
  /// A scored run has no cost, and none was stated. Time-outs are excused while others have one.
  bool has_unpriced_run = false;
};

Spending spending_of(std::span<const Slot> slots, int lane, std::optional<double> cost_per_task);

}  // namespace fewrun::live
