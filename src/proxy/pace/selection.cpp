#include "proxy/pace/selection.hpp"

#include <algorithm>
#include <deque>
#include <set>
#include <utility>

namespace fewrun::pace {
namespace {

/// Makes successive choices from the local and global rankings of the same instances. No instance
/// appears in two choices.
class RankingMerger {
 public:
  RankingMerger(const Pool& pool, std::span<const int> local, std::span<const int> global,
                int local_tenths)
      : local_(local), global_(global), tenths_(local_tenths), taken_(pool.data().instances()) {}

  /// At least `count` instances must be left in each ranking.
  Choice next(int count) {
    Choice choice;
    const int local_count = local_part(count);
    while (std::ssize(choice.local) < local_count) choice.local.push_back(pop_best(local_));
    while (std::ssize(choice.global) < count - local_count) {
      choice.global.push_back(pop_best(global_));
    }
    for (const int instance : choice.local) take(instance, choice);
    for (const int instance : choice.global) take(instance, choice);
    make_up_shortfall(count - static_cast<int>(choice.instances.size()), choice);
    return choice;
  }

 private:
  [[nodiscard]] int local_part(int count) const {
    return static_cast<int>(std::nearbyint(tenths_ * static_cast<double>(count) / 10));
  }

  int pop_best(std::span<const int>& ranking) const {
    while (taken_[ranking.front()]) ranking = ranking.subspan(1);
    const int best = ranking.front();
    ranking = ranking.subspan(1);
    return best;
  }

  void take(int instance, Choice& choice) {
    if (!taken_[instance]) choice.instances.push_back(instance);
    taken_[instance] = true;
  }

  /// Replaces the instances lost to overlap, split between the sides in the rule's proportion. The
  /// side with more of its share left picks next. Ties go to the one that has added fewer, then to
  /// the local side.
  void make_up_shortfall(int shortfall, Choice& choice) {
    const int local_allowance = local_part(shortfall);
    int local_added = 0;
    for (int added = 0; added < shortfall; ++added) {
      const int global_added = added - local_added;
      const bool local = std::pair(local_allowance - local_added, -local_added) >=
                         std::pair(shortfall - local_allowance - global_added, -global_added);
      const int instance = pop_best(local ? local_ : global_);
      (local ? choice.local : choice.global).push_back(instance);
      take(instance, choice);
      local_added += static_cast<int>(local);
    }
  }

  std::span<const int> local_;
  std::span<const int> global_;
  int tenths_;
  std::vector<bool> taken_;
};

}  // namespace

const std::vector<Rule>& all_rules() {
  static const std::vector<Rule> rules = [] {
    std::vector<Rule> grid;
    for (int tenths = 0; tenths <= 10; ++tenths) {
      for (int rank = 1; rank <= max_rank; ++rank) grid.push_back({tenths, rank});
    }
    return grid;
  }();
  return rules;
}

Choice choose(const Pool& pool, std::span<const int> allowed, Rule rule, int count) {
  const std::vector<int> candidates = pool.informative(allowed);
  const std::vector<int> local = pool.local_ranking(candidates, count);
  const std::vector<int> global = pool.global_ranking(candidates, rule.global_rank, count);
  return RankingMerger(pool, local, global, rule.local_tenths).next(static_cast<int>(local.size()));
}

std::vector<Choice> choose_by_all_rules(const Pool& pool, std::span<const int> allowed, int count) {
  const std::vector<int> candidates = pool.informative(allowed);
  const std::vector<int> local = pool.local_ranking(candidates, count);
  std::vector<std::vector<int>> global(max_rank + 1);
  for (int rank = 1; rank <= max_rank; ++rank) {
    global[rank] = pool.global_ranking(candidates, rank, count);
  }
  std::vector<Choice> choices;
  for (const Rule rule : all_rules()) {
    RankingMerger merger(pool, local, global[rule.global_rank], rule.local_tenths);
    choices.push_back(merger.next(static_cast<int>(local.size())));
  }
  return choices;
}

std::vector<int> order_of_choice(const Pool& pool, std::span<const int> allowed, Rule rule,
                                 int count) {
  const std::vector<int> candidates = pool.informative(allowed);
  const int total = static_cast<int>(candidates.size());
  const std::vector<int> local = pool.local_ranking(candidates, total);
  const std::vector<int> global = pool.global_ranking(candidates, rule.global_rank, total);
  RankingMerger merger(pool, local, global, rule.local_tenths);
  std::vector<int> order;
  for (int left = total; left > 0; left -= count) {
    const Choice choice = merger.next(std::min(count, left));
    order.insert(order.end(), choice.instances.begin(), choice.instances.end());
  }
  return order;
}

std::vector<std::vector<int>> deal_sets(std::span<const int> order, int size, int sets) {
  std::vector<std::set<int>> hands(sets);
  std::deque<int> deck;
  for (int round = 0; round < size; ++round) {
    for (int turn = 0; turn < sets; ++turn) {
      std::set<int>& hand = hands[round % 2 == 0 ? turn : sets - 1 - turn];
      const auto is_new = [&](int instance) { return !hand.contains(instance); };
      if (std::ranges::none_of(deck, is_new)) deck.insert(deck.end(), order.begin(), order.end());
      const auto card = std::ranges::find_if(deck, is_new);
      hand.insert(*card);
      deck.erase(card);
    }
  }
  std::vector<std::vector<int>> dealt;
  dealt.reserve(sets);
  for (const std::set<int>& hand : hands) dealt.emplace_back(hand.begin(), hand.end());
  return dealt;
}

}  // namespace fewrun::pace
