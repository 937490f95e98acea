#pragma once

#include <optional>
#include <span>

#include "live/ledger.hpp"

namespace fewrun::live {

/// What one system has spent of the budget on one benchmark.
struct Spending {
  int system = 0;
  int benchmark = 0;
  /// The total over all attempts that have ended, including broken ones. An attempt that reported
  /// no cost is charged `cost_per_task`, or else the mean cost of the scored attempts.
  double charged_usd = 0;
  /// What to set aside for an attempt under way: the 90th percentile of the costs so far, since
  /// the runs that finish first tend to be the cheap ones. Unset while nothing is known.
  std::optional<double> reserve_usd;
  int unpriced_runs = 0;  ///< Scored runs with no cost, where `cost_per_task` is unset.
  /// Whether there are several of those and no other, so that a budget cannot be kept.
  bool knows_no_price = false;
};

Spending spending_of(std::span<const ChosenTask> chosen_tasks, int system_index, int benchmark,
                     std::optional<double> cost_per_task);

}  // namespace fewrun::live
