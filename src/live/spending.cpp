#include "live/spending.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

namespace fewrun::live {
namespace {

/// After this many scored runs without a cost, and none with one, the budget cannot be kept.
constexpr int unpriced_run_limit = 3;

}  // namespace

Spending spending_of(std::span<const ChosenTask> chosen_tasks, int system_index, int benchmark,
                     std::optional<double> cost_per_task) {
  Spending spending{.system = system_index, .benchmark = benchmark, .reserve_usd = cost_per_task};
  std::vector<double> scored_costs;  // A broken attempt's cost says little about the next one's.
  int unpriced = 0;
  for (const ChosenTask& chosen : chosen_tasks) {
    if (chosen.benchmark != benchmark) continue;
    for (const Attempt& attempt : chosen.by_system[system_index].attempts) {
      if (!attempt.outcome) spending.charged_usd += attempt.earlier_cost_usd.value_or(0);
      if (!attempt.outcome || attempt.outcome->runs.empty()) continue;
      const bool scored = attempt.outcome->kind == AttemptOutcome::Kind::scored;
      std::optional<double> cost = attempt.outcome->cost_usd();
      if (!cost || (scored && cost == 0)) cost = cost_per_task;  // Older journals hold such zeros.
      spending.charged_usd += cost.value_or(0);
      if (cost && scored) scored_costs.push_back(*cost);
      if (!cost) ++unpriced;
      if (!cost && scored) ++spending.unpriced_runs;
    }
  }
  if (scored_costs.empty()) {
    spending.knows_no_price = spending.unpriced_runs >= unpriced_run_limit;
    return spending;
  }
  const double total = std::accumulate(scored_costs.begin(), scored_costs.end(), 0.0);
  spending.charged_usd += unpriced * total / std::ssize(scored_costs);
  const auto high = scored_costs.begin() + std::ssize(scored_costs) * 9 / 10;
  std::ranges::nth_element(scored_costs, high);
  spending.reserve_usd = *high;
  return spending;
}

}  // namespace fewrun::live
