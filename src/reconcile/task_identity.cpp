#include "reconcile/task_identity.hpp"

#include <fmt/format.h>

#include <unordered_map>

#include "core/names.hpp"

namespace fewrun {

void merge_numeric_ids(RunTable& table) {
  std::unordered_map<std::string_view, int> with_decimal;
  for (int task = 1; task < table.tasks.size(); ++task) {
    const std::string_view whole = without_zero_decimal(table.tasks[task]);
    if (whole != table.tasks[task]) with_decimal.emplace(whole, task);
  }
  if (with_decimal.empty()) return;
  std::unordered_map<int, int> merged;
  for (int task = 1; task < table.tasks.size(); ++task) {
    const auto other = with_decimal.find(table.tasks[task]);
    if (other != with_decimal.end()) merged.emplace(other->second, task);
  }
  for (auto& [key, entry] : table.entries) {
    for (RunRow& row : entry.rows) {
      const auto whole = merged.find(row.task);
      if (whole == merged.end()) continue;
      row.task = whole->second;
      entry.changed = true;
    }
  }
}

void warn_of_renumbered_tasks(ParsedRecords& parsed, const RunTable& table) {
  using Key = std::pair<std::string_view, std::string_view>;  // With the benchmark.
  std::map<Key, std::string_view> text_of_id;
  std::map<Key, std::string_view> id_of_text;
  const auto add = [&](std::string_view benchmark, const TaskInfo& task) {
    if (task.text.empty()) return;
    if (text_of_id.try_emplace({benchmark, task.id}, task.text).second)
      id_of_text.try_emplace({benchmark, task.text}, task.id);
  };
  if (parsed.tasks.empty()) return;
  for (const auto& [benchmark, listed] : table.listed_tasks) {
    for (const auto& [id, task] : listed) add(benchmark, task);
  }
  for (const ListedTask& listed : parsed.tasks) add(listed.benchmark, listed.task);
  for (const auto& [origin, benchmark, task] : parsed.tasks) {
    const auto other = id_of_text.find({benchmark, task.text});
    if (other == id_of_text.end() || text_of_id.at({benchmark, task.id}) == task.text) continue;
    return parsed.warn(fmt::format(
        "{}: its task {} has the input that {} has elsewhere, so the same id means different tasks "
        "and the systems cannot be compared on them",
        origin->name, task.id, other->second));
  }
}

}  // namespace fewrun
