#pragma once

#include <span>
#include <vector>

#include "fewrun/proxy_calibration.hpp"
#include "proxy/pace/pool.hpp"

// Choosing instances under a `Rule`. Of a budget of n,
//
//     the local side takes the round(n * local_tenths / 10) with the greatest relevance
//     the global side takes the rest, by relevance * leverage at `global_rank` (see pool.hpp)
//
// If the sides pick the same instance, they take further ones until n are distinct. Each instance
// is ranked on its own, so nothing keeps the choice from holding many that measure the same thing.

namespace fewrun::pace {

/// The grid that tuning searches: shares of 0 to 10 tenths, each with ranks of 1 to `max_rank`.
const std::vector<Rule>& all_rules();

/// The chosen instances of each side. One that is on both sides counts once against the budget.
struct Choice {
  std::vector<int> local;
  std::vector<int> global;
  std::vector<int> instances;  ///< The union.
};

/// Exactly `count` distinct instances of `allowed`, or all that are informative if they are fewer.
Choice choose(const Pool& pool, std::span<const int> allowed, Rule rule, int count);

/// `choose` under each of `all_rules()`.
std::vector<Choice> choose_by_all_rules(const Pool& pool, std::span<const int> allowed, int count);

/// Every informative instance of `allowed`: first those that `choose` takes, then those it would
/// take from the rest, and so on.
std::vector<int> order_of_choice(const Pool& pool, std::span<const int> allowed, Rule rule,
                                 int count);

/// Deals `order` into `sets` sets of `size`, reversing direction each round so that no set gets all
/// the best. Sets overlap only if `order` is too short. `size` must not exceed its length.
std::vector<std::vector<int>> deal_sets(std::span<const int> order, int size, int sets);

}  // namespace fewrun::pace
