#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace fewrun {

struct TaskGroup {
  std::string name;
  std::vector<int> tasks;  ///< Ascending indices.
};

/// Parts the tasks by their categories or, if those make no two groups, by the start of their ids:
/// up to the first "__", "/" or ":", or else up to a closing number, as in "java_11". Tasks with
/// neither make the group "other". The result is sorted by name, and is empty unless there are
/// several groups. Ids make groups only if most have such a start, and the groups hold three tasks
/// on average.
std::vector<TaskGroup> group_tasks(const std::vector<std::string_view>& ids,
                                   const std::vector<std::string_view>& categories);

/// The same for tasks that have an `id` and a `category`.
template <typename Task>
std::vector<TaskGroup> group_tasks(const std::vector<Task>& tasks) {
  std::vector<std::string_view> ids;
  std::vector<std::string_view> categories;
  for (const Task& task : tasks) {
    ids.push_back(task.id);
    categories.push_back(task.category);
  }
  return group_tasks(ids, categories);
}

/// For each task, the mean of its group's `known` values. It is drawn towards the mean of all known
/// values, as far as the group has few. At least one value must be known.
std::vector<float> group_means(std::span<const float> values, const std::vector<bool>& known,
                               std::span<const TaskGroup> groups);

}  // namespace fewrun
