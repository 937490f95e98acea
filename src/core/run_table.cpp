#include "core/run_table.hpp"

#include <boost/unordered/unordered_flat_map.hpp>
#include <memory>
#include <utility>

#include "core/random.hpp"

namespace fewrun {

/// A flat map, because every row needs a lookup and a node-based map's cache misses would be the
/// largest cost of reading.
struct NamePool::Index : boost::unordered_flat_map<std::string_view, int> {};

NamePool::NamePool() : names_(1), hashes_{stable_hash("")}, index_(std::make_unique<Index>()) {}
NamePool::NamePool(NamePool&&) noexcept = default;
NamePool& NamePool::operator=(NamePool&&) noexcept = default;
NamePool::~NamePool() = default;

int NamePool::number(std::string_view name) {
  if (name.empty()) return 0;
  if (const auto found = index_->find(name); found != index_->end()) return found->second;
  const int next = size();
  index_->emplace(names_.emplace_back(name), next);
  hashes_.push_back(stable_hash(name));
  return next;
}

void RunTable::set_detail(RunRow& row, RunDetail detail) {
  if (row.detail != 0) {
    details[row.detail] = std::move(detail);
  } else if (detail != details.front()) {
    row.detail = static_cast<int>(details.size());
    details.push_back(std::move(detail));
  }
}

std::optional<double> RunTable::score(const RunRow& row) const {
  if (row.detail != 0 && detail(row).fault == Fault::infrastructure) {
    return detail(row).counted_as_failure ? std::optional(0.0) : std::nullopt;
  }
  return std::isnan(row.score) ? std::nullopt : std::optional(row.score);
}

bool RunTable::is_broken(const RunRow& row) const {
  return detail(row).fault == Fault::infrastructure && !detail(row).counted_as_failure;
}

std::set<std::string> RunTable::benchmarks() const {
  std::set<std::string> names;
  for (const auto& [key, entry] : entries) {
    if (!entry.rows.empty()) names.insert(key.benchmark);
  }
  for (const auto& [benchmark, listed] : listed_tasks) names.insert(benchmark);
  return names;
}

void RunTable::describe(const SystemInfo& system) {
  SystemInfo& stored = systems[system.name];
  for (const auto member : {&SystemInfo::name, &SystemInfo::model, &SystemInfo::family,
                            &SystemInfo::harness, &SystemInfo::date}) {
    if (!(system.*member).empty()) stored.*member = system.*member;
  }
}

void RunTable::describe(const std::string& benchmark, const TaskInfo& task) {
  TaskInfo& stored = listed_tasks[benchmark][task.id];
  stored.id = task.id;
  if (!task.text.empty()) stored.text = task.text;
  if (!task.category.empty()) stored.category = task.category;
  if (task.position) stored.position = task.position;
}

bool trial_before(std::string_view first, std::string_view second) {
  return std::pair(first.size(), first) < std::pair(second.size(), second);
}

}  // namespace fewrun
