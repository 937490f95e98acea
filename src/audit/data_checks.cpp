#include "audit/data_checks.hpp"

#include <algorithm>
#include <bit>
#include <boost/pending/disjoint_sets.hpp>
#include <cmath>
#include <set>
#include <unordered_map>

#include "core/names.hpp"
#include "core/random.hpp"
#include "fewrun/calibration.hpp"
#include "fewrun/error.hpp"

namespace fewrun {
namespace {

constexpr int few_references = 10;

/// On fewer tasks, two systems may agree or score 0 by chance.
constexpr int fewest_tasks_to_flag = 20;

/// A task is reversed if its item-rest correlation is this many standard errors below 0. A task
/// unrelated to ability is flagged about once in 700.
constexpr double reversal_threshold = 3;

struct PairedSums {
  double count = 0, x = 0, y = 0, xx = 0, yy = 0, xy = 0;

  void add(double first, double second) {
    count += 1;
    x += first;
    y += second;
    xx += first * first;
    yy += second * second;
    xy += first * second;
  }

  [[nodiscard]] std::optional<double> correlation() const {
    const double scaled_variance_x = count * xx - x * x;
    const double scaled_variance_y = count * yy - y * y;
    if (count < 3 || std::min(scaled_variance_x, scaled_variance_y) < 1e-9 * count * count)
      return std::nullopt;
    return (count * xy - x * y) / std::sqrt(scaled_variance_x * scaled_variance_y);
  }
};

/// Adds a note such as "3 tasks (such as t1): <complaint>" if any item is flagged.
template <typename Item, typename Name, typename Predicate>
void note_flagged(const std::vector<Item>& items, std::string_view noun, const Name& name,
                  const Predicate& is_flagged, std::string_view complaint,
                  std::vector<std::string>& notes) {
  const auto count = std::ranges::count_if(items, is_flagged);
  if (count == 0) return;
  notes.push_back(fmt::format("{} ({}{}): {}", counted(count, noun), count > 1 ? "such as " : "",
                              name(*std::ranges::find_if(items, is_flagged)), complaint));
}

}  // namespace

std::vector<ShownTask> describe_tasks(const References& references) {
  const OutcomeMatrix& outcomes = references.outcomes;
  std::vector<PairedSums> sums(outcomes.tasks());
  for (int system = 0; system < outcomes.systems(); ++system) {
    const std::vector<Cell> cells = outcomes.cells(system);
    const double size = static_cast<double>(cells.size());
    const double total = *outcomes.mean_score(system) * size;
    for (const Cell& cell : cells) {
      sums[cell.task].add(cell.mean, (total - cell.mean) / std::max(size - 1, 1.0));
    }
  }
  const std::vector<std::optional<double>> costs = typical_costs(outcomes);
  std::vector<ShownTask> tasks;
  for (int task = 0; task < outcomes.tasks(); ++task) {
    const PairedSums& own = sums[task];
    ShownTask& shown = tasks.emplace_back(references.tasks[task].id);
    if (own.count == 0) continue;
    shown.pass_rate = own.x / own.count;
    shown.cost_usd = costs[task];
    shown.discrimination = own.correlation();
    shown.reversed =
        shown.discrimination.value_or(0) * std::sqrt(own.count - 1) < -reversal_threshold;
  }
  return tasks;
}

std::vector<std::string> check_totals(const ShownBenchmark& benchmark) {
  const std::vector<ReferenceSummary>& systems = benchmark.systems;
  if (systems.empty()) return {"no system has a score"};
  std::vector<std::string> notes;
  if (systems.size() < few_references) {
    notes.push_back(fmt::format("only {}: estimates will be little better than a plain sample",
                                counted(std::ssize(systems), "system")));
  }
  const auto of_systems = [&](const auto& is_flagged, std::string_view complaint) {
    const auto name = [](const ReferenceSummary& one) { return one.system.name; };
    note_flagged(systems, "system", name, is_flagged, complaint, notes);
  };
  of_systems(
      [&](const ReferenceSummary& one) { return 2 * one.tasks_run < std::ssize(benchmark.tasks); },
      "ran under half of the tasks");
  of_systems(
      [](const ReferenceSummary& one) {
        return one.score == 0 && one.tasks_run >= fewest_tasks_to_flag;
      },
      "scored 0 on every task, which is more often a broken set-up than a result");
  of_systems(
      [](const ReferenceSummary& one) {
        return one.system.model.empty() && one.system.family.empty();
      },
      "no model or family is known, so a backtest cannot hold out relatives; see --systems");

  const auto of_tasks = [&](const auto& is_flagged, std::string_view complaint) {
    const auto name = [](const ShownTask& one) { return one.id; };
    note_flagged(benchmark.tasks, "task", name, is_flagged, complaint, notes);
  };
  of_tasks([](const ShownTask& one) { return !one.pass_rate; }, "no system has a score there");
  if (systems.size() < few_references) return notes;
  of_tasks([](const ShownTask& one) { return one.pass_rate == 0; },
           "every system failed: very hard, or broken");
  of_tasks([](const ShownTask& one) { return one.pass_rate == 1; }, "every system passed");
  of_tasks([](const ShownTask& one) { return one.reversed; },
           "weaker systems do better than stronger ones; check the grader");
  return notes;
}

std::vector<std::string> check_outcome_matrix(const References& references) {
  const OutcomeMatrix& outcomes = references.outcomes;
  std::vector<std::string> duplicates;
  std::unordered_map<std::uint64_t, int> by_outcomes;
  boost::disjoint_sets_with_storage<> linked_tasks(outcomes.tasks());
  for (int system = 0; system < outcomes.systems(); ++system) {
    const std::vector<Cell> cells = outcomes.cells(system);
    Random digest(0);
    for (const Cell& cell : cells) {
      digest = digest.fork(cell.task).fork(std::bit_cast<std::uint32_t>(cell.mean));
      linked_tasks.union_set(cells.front().task, cell.task);
    }
    const auto [first, is_new] = by_outcomes.try_emplace(digest.bits(), system);
    if (is_new || cells.size() < fewest_tasks_to_flag) continue;
    duplicates.push_back(fmt::format("{} and {}", references.systems[first->second].name,
                                     references.systems[system].name));
  }
  std::vector<std::string> notes;
  note_flagged(
      duplicates, "pair", std::identity(), [](const std::string&) { return true; },
      "the same score on every task; one system may be filed under two names", notes);

  std::set<std::size_t> groups;
  for (int system = 0; system < outcomes.systems(); ++system) {
    groups.insert(linked_tasks.find_set(outcomes.outcomes(system).front().task));
  }
  if (groups.size() > 1) {
    notes.push_back(
        fmt::format("the systems fall into {} groups that share no task, and cannot be "
                    "compared; they may be on different benchmarks",
                    groups.size()));
  }
  return notes;
}

std::vector<std::string> check_duplicate_benchmarks(std::span<const ShownBenchmark> benchmarks) {
  std::vector<std::string> notes;
  std::unordered_map<std::uint64_t, std::string_view> by_tasks;
  for (const ShownBenchmark& benchmark : benchmarks) {
    Random digest(0);
    for (const ShownTask& task : benchmark.tasks) digest = digest.fork(task.id);
    const auto [first, is_new] = by_tasks.try_emplace(digest.bits(), benchmark.name);
    // Row numbers are the same in any two benchmarks of one size.
    if (is_new || std::ranges::all_of(benchmark.tasks, is_all_digits, &ShownTask::id)) continue;
    notes.push_back(
        fmt::format("{} and {} have the same task ids; if they are one benchmark, "
                    "import both under one --benchmark",
                    first->second, benchmark.name));
  }
  return notes;
}

}  // namespace fewrun
