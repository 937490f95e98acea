#include "core/task_groups.hpp"

#include <algorithm>
#include <map>
#include <ranges>

namespace fewrun {
namespace {

std::string_view id_prefix(std::string_view id) {
  const std::size_t separator = std::min(id.find("__"), id.find_first_of("/:"));
  if (separator != std::string_view::npos) return id.substr(0, separator);
  const std::size_t before_number = id.find_last_not_of("0123456789");
  const bool numbered = before_number != std::string_view::npos && before_number + 1 < id.size() &&
                        std::string_view("-_. ").contains(id[before_number]);
  return numbered ? id.substr(0, before_number) : "";
}

std::vector<TaskGroup> groups_by(const std::vector<std::string_view>& names) {
  std::map<std::string_view, std::vector<int>> members;
  for (int task = 0; task < std::ssize(names); ++task) {
    members[names[task].empty() ? "other" : names[task]].push_back(task);
  }
  std::vector<TaskGroup> groups;
  if (members.size() < 2) return groups;
  for (auto& [name, indices] : members) groups.emplace_back(std::string(name), std::move(indices));
  return groups;
}

}  // namespace

std::vector<TaskGroup> group_tasks(const std::vector<std::string_view>& ids,
                                   const std::vector<std::string_view>& categories) {
  std::vector<TaskGroup> groups = groups_by(categories);
  if (!groups.empty()) return groups;
  std::vector<std::string_view> prefixes(ids.size());
  std::ranges::transform(ids, prefixes.begin(), id_prefix);
  groups = groups_by(prefixes);
  if (3 * groups.size() > ids.size() || 2 * std::ranges::count(prefixes, "") > std::ssize(ids))
    groups.clear();
  return groups;
}

std::vector<float> group_means(std::span<const float> values, const std::vector<bool>& known,
                               std::span<const TaskGroup> groups) {
  // Tasks of one group differ about this many times as much, in variance, as groups do.
  constexpr double tasks_like_the_rest = 8;
  const auto mean_over = [&](const auto& tasks, double total, double count) {
    for (const int task : tasks) {
      total += known[task] ? values[task] : 0;
      count += known[task] ? 1 : 0;
    }
    return static_cast<float>(total / count);
  };
  const float overall = mean_over(std::views::iota(0, static_cast<int>(values.size())), 0, 0);
  std::vector<float> means(values.size(), overall);
  for (const TaskGroup& group : groups) {
    const float mean = mean_over(group.tasks, tasks_like_the_rest * overall, tasks_like_the_rest);
    for (const int task : group.tasks) means[task] = mean;
  }
  return means;
}

}  // namespace fewrun
