#include "proxy/pace/methods.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "fewrun/error.hpp"

namespace fewrun::pace {
namespace {

/// The parts in turn, with each instance where it first appears.
std::vector<int> without_repeats(const Pool& pool, std::initializer_list<std::vector<int>> parts) {
  std::vector<bool> seen(pool.data().instances());
  std::vector<int> order;
  for (const int instance : std::views::join(parts)) {
    if (!seen[instance]) order.push_back(instance);
    seen[instance] = true;
  }
  return order;
}

std::vector<int> first_of(std::vector<int> order, int count) {
  order.resize(std::min<std::size_t>(order.size(), count));
  return order;
}

}  // namespace

std::string_view ProxyMethod::selection() const {
  if (chooser == Chooser::random) return "random";
  if (chooser == Chooser::all) return "all";
  return chooser == Chooser::none ? "none" : "best";
}

std::span<const ProxyMethod> proxy_method_table() {
  using enum Regression;
  static const std::vector<ProxyMethod> table{{"auto", Chooser::shared, true, {ridge, lasso}},
                                              {"pace", Chooser::pace, true, {}},
                                              {"mean", Chooser::none, false, {mean}},
                                              {"line-all", Chooser::all, false, {line}},
                                              {"line-random", Chooser::random, false, {line}},
                                              {"line-best", Chooser::correlation, false, {line}},
                                              {"lasso", Chooser::lasso, false, {lasso}},
                                              {"ridge", Chooser::ridge, false, {ridge}}};
  return table;
}

const ProxyMethod& find_proxy_method(std::string_view name) {
  const std::span table = proxy_method_table();
  const auto found = std::ranges::find(table, name, &ProxyMethod::name);
  if (found != table.end()) return *found;
  fail("there is no proxy method '{}'; choose from {}", name,
       fmt::join(table | std::views::transform(&ProxyMethod::name), ", "));
}

std::vector<int> Selector::order(const Pool& pool, std::span<const int> allowed, int count) const {
  const std::vector<int> candidates = pool.informative(allowed);
  if (candidates.empty()) return {};
  const auto by_merit = [&](const auto& merit_of) {
    Eigen::VectorXd merit(candidates.size());
    std::ranges::transform(candidates, merit.begin(), merit_of);
    return pool.ranking(candidates, merit, static_cast<int>(candidates.size()));
  };
  switch (method->chooser) {
    case Chooser::pace:
      return order_of_choice(pool, allowed, rule, count);
    case Chooser::shared:
      return without_repeats(pool, {first_of(lasso_entrants(pool, candidates), count / 3),
                                    pace::choose(pool, allowed, rule, count / 3).instances,
                                    ridge_ranking(pool, candidates)});
    case Chooser::lasso:
      return without_repeats(pool,
                             {lasso_entrants(pool, candidates), ridge_ranking(pool, candidates)});
    case Chooser::ridge:
      return ridge_ranking(pool, candidates);
    case Chooser::random:
      return by_merit([&](int instance) { return Random(seed).fork(instance).uniform(); });
    default:
      return by_merit([&](int instance) { return pool.correlation(instance); });
  }
}

Choice Selector::choose(const Pool& pool, std::span<const int> allowed, int count) const {
  if (method->chooser == Chooser::pace) return pace::choose(pool, allowed, rule, count);
  std::vector<int> chosen = order(pool, allowed, count);
  if (method->chooser != Chooser::all) chosen = first_of(std::move(chosen), count);
  std::ranges::sort(chosen);
  return pace::choose(pool, chosen, rule, static_cast<int>(chosen.size()));
}

Ensemble::Ensemble(const Pool& pool, const Selector& selector, Choice choice)
    : choice_(std::move(choice)) {
  if (selector.method->has_pace) pace_.emplace(pool, choice_, selector.rule.global_rank);
  for (const Regression regression : selector.method->regressions)
    regressions_.emplace_back(regression, pool, choice_.instances);
}

Ensemble::Readouts Ensemble::readouts(const Scores& scores) const {
  Readouts all;
  if (pace_) all.push_back(pace_->readouts(scores));
  for (const LinearPredictor& regression : regressions_) all.push_back(regression.readouts(scores));
  return all;
}

bool Ensemble::converged() const {
  return std::ranges::all_of(regressions_, &LinearPredictor::converged);
}

}  // namespace fewrun::pace
