#pragma once

#include <optional>
#include <span>

#include "live/ledger.hpp"

namespace fewrun::live {

/// What one system has spent of the budget.
struct Spending {
  /// The total over all attempts that have ended, including broken ones. An attempt that reported
  /// no cost is charged `cost_per_task`, or else the mean cost of the scored attempts.
  double charged_usd = 0;
  /// What to set aside for an attempt under way: the 90th percentile of the costs so far, since
  /// the runs that finish first tend to be the cheap ones. Unset while nothing is known.
  std::optional<double> reserve_usd;
  /// Whether a scored run has no cost and `cost_per_task` is unset, so that a budget cannot be
  /// kept. Time-outs count only if there are several and no scored run has a cost.
  bool has_unpriced_run = false;
};

Spending spending_of(std::span<const ChosenTask> chosen_tasks, int system_index,
                     std::optional<double> cost_per_task);

}  // namespace fewrun::live
