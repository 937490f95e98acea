#include "math/folds.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <string>

#include "core/lineage.hpp"
#include "core/random.hpp"
#include "fewrun/error.hpp"

namespace fewrun {
namespace {

constexpr std::array<std::string_view, 8> holdout_names{"system", "model", "family",  "harness",
                                                        "newest", "folds", "rolling", "stronger"};

using Groups = std::vector<std::vector<int>>;

Groups group_by(std::span<const SystemInfo> systems, Holdout attribute) {
  std::map<std::string, std::vector<int>> members;
  for (int index = 0; index < std::ssize(systems); ++index) {
    const SystemInfo& system = systems[index];
    const std::string key = attribute == Holdout::model     ? system.model
                            : attribute == Holdout::family  ? family_of(system)
                            : attribute == Holdout::harness ? system.harness
                                                            : fmt::format("{:09}", index);
    members[key.empty() ? "unknown" : key].push_back(index);
  }
  Groups groups;
  for (auto& [key, group] : members) groups.push_back(std::move(group));
  return groups;
}

Groups newest_quarter(std::span<const SystemInfo> systems) {
  if (std::ranges::all_of(systems, &std::string::empty, &SystemInfo::date)) {
    fail("no system has a date, so the newest cannot be held out; give dates with {}",
         option_name("systems"));
  }
  std::vector<int> order(systems.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int index) { return systems[index].date; });
  return {{order.end() - (std::ssize(order) + 3) / 4, order.end()}};
}

Groups random_groups(int systems, std::uint64_t seed) {
  Groups groups(std::min(systems, 5));
  int turn = 0;
  for (const int index : Random(seed).fork("folds").permutation(systems)) {
    groups[turn++ % groups.size()].push_back(index);
  }
  return groups;
}

std::vector<Fold> hold_out_each(Groups groups, int systems) {
  std::vector<Fold> folds;
  for (std::vector<int>& group : groups) {
    std::ranges::sort(group);
    Fold& fold = folds.emplace_back(Fold{.held_out = std::move(group)});
    for (int index = 0; index < systems; ++index) {
      if (!std::ranges::binary_search(fold.held_out, index)) fold.training.push_back(index);
    }
  }
  return folds;
}

std::vector<Fold> rolling_folds(std::span<const SystemInfo> systems) {
  // One reference gives no curve a slope.
  constexpr std::size_t fewest_earlier = 2;
  std::map<std::string_view, std::vector<int>> by_date;
  for (int index = 0; index < std::ssize(systems); ++index) {
    if (!systems[index].date.empty()) by_date[systems[index].date].push_back(index);
  }
  std::vector<Fold> folds;
  std::vector<int> earlier;
  for (const auto& [date, members] : by_date) {
    if (earlier.size() >= fewest_earlier) folds.push_back({earlier, members});
    earlier.append_range(members);
    std::ranges::sort(earlier);
  }
  if (folds.empty()) {
    fail(
        "no system is dated later than {} others, so none can be estimated from earlier ones; give "
        "dates with {}",
        fewest_earlier, option_name("systems"));
  }
  return folds;
}

Fold stronger_fold(std::span<const double> scores) {
  std::vector<int> order(scores.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int index) { return scores[index]; });
  const std::ptrdiff_t count = std::ssize(order);
  Fold fold{{order.begin(), order.begin() + count / 2},
            {order.end() - std::max(3 * count / 10, 1L), order.end()}};
  std::ranges::sort(fold.training);
  std::ranges::sort(fold.held_out);
  return fold;
}

}  // namespace

std::string_view holdout_name(Holdout holdout) { return holdout_names[static_cast<int>(holdout)]; }

std::span<const std::string_view> all_holdout_names() { return holdout_names; }

Holdout parse_holdout(std::string_view name) {
  const auto* const found = std::ranges::find(holdout_names, name);
  if (found == holdout_names.end()) {
    fail("there is no hold-out '{}'; choose from {}", name, fmt::join(holdout_names, ", "));
  }
  return static_cast<Holdout>(found - holdout_names.begin());
}

Holdout strictest_holdout(std::span<const SystemInfo> systems) {
  for (const Holdout attribute : {Holdout::family, Holdout::model}) {
    const Groups groups = group_by(systems, attribute);
    const auto is_most = [&](const auto& group) { return 3 * group.size() > 2 * systems.size(); };
    if (groups.size() >= 3 && std::ranges::none_of(groups, is_most)) return attribute;
  }
  return Holdout::system;
}

std::vector<Fold> make_folds(std::span<const SystemInfo> systems, Holdout holdout,
                             std::uint64_t seed, std::span<const double> scores) {
  const int count = static_cast<int>(systems.size());
  if (count < 2) fail("holding systems out needs at least 2 of them, but there are {}", count);
  if (holdout == Holdout::rolling) return rolling_folds(systems);
  if (holdout == Holdout::stronger) return {stronger_fold(scores)};
  Groups groups = holdout == Holdout::newest  ? newest_quarter(systems)
                  : holdout == Holdout::folds ? random_groups(count, seed)
                                              : group_by(systems, holdout);
  if (std::ssize(groups.front()) == count) {
    fail("all systems have the same {}, or none; give each one's {} with {}, or use {}",
         holdout_name(holdout), holdout_name(holdout), option_name("systems"),
         option_name("holdout", "system"));
  }
  return hold_out_each(std::move(groups), count);
}

std::vector<Fold> inner_folds(std::span<const SystemInfo> systems, int count) {
  if (systems.size() < 2) return {};
  Groups relatives = group_by(systems, strictest_holdout(systems));
  const auto size = [](const std::vector<int>& group) { return group.size(); };
  std::ranges::stable_sort(relatives, std::greater(), size);
  Groups packed(std::min<std::size_t>(std::max(count, 2), relatives.size()));
  for (const std::vector<int>& group : relatives) {
    std::vector<int>& smallest = *std::ranges::min_element(packed, {}, size);
    smallest.insert(smallest.end(), group.begin(), group.end());
  }
  return hold_out_each(std::move(packed), static_cast<int>(systems.size()));
}

}  // namespace fewrun
