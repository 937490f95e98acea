#include "proxy/pace/fold_selection.hpp"

#include <algorithm>
#include <numeric>

namespace fewrun::pace {
namespace {

std::vector<int> places_in(std::span<const int> order, std::span<const int> available) {
  std::vector<int> places;
  for (int place = 0; place < order.size(); ++place) {
    if (std::ranges::binary_search(available, order[place])) places.push_back(place);
  }
  return places;
}

}  // namespace

FoldSelection::FoldSelection(const Pool& pool, const Selector& selector,
                             std::span<const int> available, int count)
    : count_(count), benchmark_allowed_(std::ranges::max(pool.data().benchmark) + 1, true) {
  const Data& data = pool.data();
  if (available.size() == data.instances()) return;
  std::vector<int> allowed(data.instances());
  std::iota(allowed.begin(), allowed.end(), 0);
  std::vector<int> order = selector.order(pool, allowed, count);
  places_ = places_in(order, available);
  if (places_.empty()) return;

  // If a benchmark ranks above the set's median place but the set has none of it, it must have been
  // excluded. The folds must do without it too, or their errors would benefit from its signal.
  for (int place = 0; place < places_[places_.size() / 2]; ++place) {
    benchmark_allowed_[data.benchmark[order[place]]] = false;
  }
  for (const int instance : available) benchmark_allowed_[data.benchmark[instance]] = true;
  const auto is_disallowed = [&](int instance) {
    return !benchmark_allowed_[data.benchmark[instance]];
  };
  if (std::erase_if(allowed, is_disallowed) > 0) {
    order = selector.order(pool, allowed, count);
    places_ = places_in(order, available);
  }
  if (places_.size() == order.size()) places_.clear();
}

Choice FoldSelection::choose_in(const Pool& fold, const Cohort& cohort,
                                const Selector& selector) const {
  std::vector<int> allowed = cohort.instances;
  std::erase_if(allowed,
                [&](int instance) { return !benchmark_allowed_[fold.data().benchmark[instance]]; });
  if (places_.empty()) return selector.choose(fold, allowed, count_);

  const std::vector<int> order = selector.order(fold, allowed, count_);
  std::vector<int> counterparts;
  for (const int place : places_) {
    if (place < order.size()) counterparts.push_back(order[place]);
  }
  std::ranges::sort(counterparts);
  return selector.choose(fold, counterparts, count_);
}

}  // namespace fewrun::pace
