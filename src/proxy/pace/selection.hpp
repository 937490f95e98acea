#pragma once

#include <span>
#include <vector>

#include "fewrun/proxy_calibration.hpp"
#include "proxy/pace/pool.hpp"

namespace fewrun::pace {

/// The grid that tuning searches: shares of 0 to 10 tenths, each with ranks of 1 to `max_rank`.
const std::vector<Rule>& all_rules();

/// An instance may be on both sides; it is paid for once.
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

/// Deals `order` out to and fro into `sets` sets of `size`, so that none gets all the best. They
/// overlap only where `order` is too short. `size` is at most its length.
std::vector<std::vector<int>> deal_sets(std::span<const int> order, int size, int sets);

}  // namespace fewrun::pace
