#include "estimation/leaderboard.hpp"

#include <algorithm>

#include "core/lineage.hpp"
#include "core/names.hpp"
#include "fewrun/parallel.hpp"

namespace fewrun {
namespace {

std::vector<const Standing*> entries_with(const Leaderboard& board, const Standing& wanted,
                                          const auto& key_of) {
  std::vector<const Standing*> found;
  for (const Standing& entry : board.entries) {
    const std::string& key = std::invoke(key_of, entry);
    if (!key.empty() && key == std::invoke(key_of, wanted)) found.push_back(&entry);
  }
  return found;
}

}  // namespace

Standing::Standing(SystemInfo info, double total)
    : system(std::move(info)), score(total), base_model(base_model_key(system.model)) {
  if (!base_model.empty()) model = model_key(system.model);
}

std::vector<const Standing*> Leaderboard::by_name(const Standing& wanted) const {
  return entries_with(
      *this, wanted, [](const Standing& entry) -> const std::string& { return entry.system.name; });
}

std::vector<const Standing*> Leaderboard::by_model(const Standing& wanted) const {
  std::vector<const Standing*> exact = entries_with(*this, wanted, &Standing::model);
  return exact.empty() ? entries_with(*this, wanted, &Standing::base_model) : exact;
}

double mean_score(std::span<const Standing* const> entries) {
  double total = 0;
  for (const Standing* entry : entries) total += entry->score;
  return total / static_cast<double>(entries.size());
}

Leaderboard leaderboard_of(const Calibration& calibration) {
  Leaderboard board{.benchmark = calibration.benchmark};
  for (const auto& [system, score, tasks_run] : calibration.leaderboard()) {
    if (2 * tasks_run >= calibration.tasks.size()) board.entries.emplace_back(system, score);
  }
  return board;
}

Leaderboard leaderboard_of(const References& references) {
  Leaderboard board{.benchmark = references.benchmark};
  for (int system = 0; system < references.outcomes.systems(); ++system) {
    const std::optional<double> score = references.outcomes.mean_score(system);
    if (score && 2 * references.outcomes.tasks_run(system) >= references.outcomes.tasks())
      board.entries.emplace_back(references.systems[system], *score);
  }
  return board;
}

std::vector<Leaderboard> shipped_leaderboards(std::span<const std::string> task_ids) {
  const std::vector<std::string> names = shipped_calibrations();
  std::vector<Leaderboard> boards(names.size());
  parallel_for(std::ssize(names), [&](int at) {
    const Calibration shipped = open_calibration(shipped_editions(names[at]).front());
    boards[at] = leaderboard_of(shipped);
    boards[at].has_targets_tasks = std::ranges::any_of(task_ids, [&](const std::string& id) {
      return !is_all_digits(id) && shipped.find_task(id);
    });
  });
  return boards;
}

}  // namespace fewrun
