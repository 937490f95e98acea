#include <algorithm>
#include <bit>
#include <ranges>
#include <span>

#include "core/names.hpp"
#include "core/random.hpp"
#include "fewrun/error.hpp"
#include "harnesses/harbor.hpp"
#include "reconcile/naming.hpp"

namespace fewrun {
namespace {

void rename_system(ParsedRecords& parsed, const std::string& from, const std::string& to) {
  for (ParsedBatch& batch : parsed.batches) {
    if (batch.key.system == from) batch.key.system = to;
  }
  if (from.empty()) return;
  for (UngradedRun& attempt : parsed.attempts) {
    if (attempt.run.system == from) attempt.run.system = to;
  }
  for (SystemInfo& system : parsed.systems) {
    if (system.name == from) system.name = to;
  }
}

std::set<std::string> stated_systems(const ParsedRecords& parsed) {
  std::set<std::string> names;
  for (const ParsedBatch& batch : parsed.batches) names.insert(batch.key.system);
  names.erase("");
  return names;
}

/// "Alpha" on one row and "alpha" on the rest is a slip. Two names that both ran a task are not.
void merge_spellings(ParsedRecords& parsed) {
  std::map<std::string, std::map<std::string, std::vector<const ParsedBatch*>>> spellings;
  for (const ParsedBatch& batch : parsed.batches) {
    spellings[normalized_name(batch.key.system)][batch.key.system].push_back(&batch);
  }
  for (const auto& [form, names] : spellings) {
    if (names.size() < 2 || form.empty()) continue;
    std::map<std::pair<std::string_view, int>, const std::string*> runner;
    std::pair<std::size_t, std::string> commonest;
    bool overlap = false;
    for (const auto& [name, batches] : names) {
      std::size_t runs = 0;
      for (const ParsedBatch* batch : batches) {
        runs += batch->rows.size();
        for (const RunRow& row : batch->rows) {
          overlap |=
              runner.try_emplace({batch->key.benchmark, row.task}, &name).first->second != &name;
        }
      }
      commonest = std::max(commonest, {runs, name});
    }
    for (const auto& [name, batches] : names) {
      if (overlap || name == commonest.second) continue;
      rename_system(parsed, name, commonest.second);
      parsed.warn(fmt::format("the system \"{}\" is taken for \"{}\", spelled another way", name,
                              commonest.second));
    }
  }
}

/// A grader's report that states no system is of the one whose logs lie beside it, and so is its
/// benchmark.
void name_after_neighbours(ParsedRecords& parsed) {
  std::map<std::filesystem::path, std::set<EntryKey>> by_folder;
  std::set<std::string> systems;
  for (const UngradedRun& attempt : parsed.attempts) {
    if (attempt.run.system.empty()) continue;
    by_folder[attempt.origin->path.parent_path()].insert(
        {attempt.run.benchmark, attempt.run.system});
    systems.insert(attempt.run.system);
  }
  if (systems.size() < 2) return;
  for (ParsedBatch& batch : parsed.batches) {
    const auto beside = by_folder.find(batch.origin->path.parent_path());
    if (!batch.key.system.empty() || beside == by_folder.end() || beside->second.size() > 1)
      continue;
    batch.key.system = beside->second.begin()->system;
    if (batch.key.benchmark.empty()) batch.key.benchmark = beside->second.begin()->benchmark;
  }
}

/// Harbor trials that the bank holds stay under its name for them, and so do their fellows.
void keep_held_names(ParsedRecords& parsed, const RunTable& table) {
  std::map<int, const std::string*> holders;
  for (const auto& [key, entry] : table.entries) {
    for (const RunRow& row : entry.rows) {
      if (harnesses::is_harbor_trial_name(table.trials[row.trial], table.tasks[row.task]))
        holders[row.trial] = &key.system;
    }
  }
  std::map<std::string, std::set<std::string>> held_as;
  for (const ParsedBatch& batch : parsed.batches) {
    if (const auto held = holders.find(batch.rows.front().trial); held != holders.end())
      held_as[batch.key.system].insert(*held->second);
  }
  std::erase_if(held_as, [](const auto& names) { return names.second == std::set{names.first}; });
  for (ParsedBatch& batch : parsed.batches) {
    const auto names = held_as.find(batch.key.system);
    if (names == held_as.end()) continue;
    const auto held = holders.find(batch.rows.front().trial);
    if (held != holders.end()) {
      batch.key.system = *held->second;
    } else if (names->second.size() == 1) {
      batch.key.system = *names->second.begin();
    }
  }
  for (const auto& [stated, names] : held_as) {
    parsed.warn(fmt::format("the bank already holds runs of {} as {}, and keeps that name", stated,
                            some_of(names)));
  }
}

/// The one system that traces name, if there is only one.
std::string hinted_system(const ParsedRecords& parsed) {
  std::set<std::string> names;
  for (const UngradedRun& attempt : parsed.attempts) names.insert(attempt.run.system);
  names.erase("");
  return names.size() == 1 ? *names.begin() : "";
}

/// The same for the same outcomes in any order; unset where two systems could share them by chance.
std::optional<std::uint64_t> outcomes_mark(std::span<const RunRow> rows) {
  constexpr std::size_t beyond_chance = 10;
  const auto differs = [&](const RunRow& row) { return row.score != rows.front().score; };
  if (rows.size() < beyond_chance || std::ranges::none_of(rows, differs)) return std::nullopt;
  std::uint64_t sum = 0;
  for (const RunRow& row : rows) {
    const Random cell = Random(row.task).fork(std::bit_cast<std::uint64_t>(row.score));
    sum += cell.fork(std::bit_cast<std::uint64_t>(row.cost_usd)).bits();
  }
  return sum;
}

std::map<std::uint64_t, std::string> systems_by_outcomes(const ParsedRecords& parsed,
                                                         const RunTable& table) {
  std::map<std::uint64_t, std::string> systems;
  const auto add = [&](std::span<const RunRow> rows, const std::string& system) {
    if (system.empty()) return;
    if (const auto mark = outcomes_mark(rows)) systems.emplace(*mark, system);
  };
  const auto same_batch = [](const RunRow& one, const RunRow& next) {
    return one.batch == next.batch;
  };
  for (const auto& [key, entry] : table.entries) {
    for (const auto rows : entry.rows | std::views::chunk_by(same_batch)) add(rows, key.system);
  }
  for (const ParsedBatch& batch : parsed.batches) add(batch.rows, batch.key.system);
  return systems;
}

std::string system_after_file(const ParsedBatch& batch, const RunTable& table) {
  if (batch.rows.size() > 1) return system_from_path(*batch.origin, true);
  // A file of one run may be named after its task, or lie in a folder that is.
  Origin origin = *batch.origin;
  const std::string& task = table.tasks[batch.rows.front().task];
  std::filesystem::path folder = origin.path.parent_path();
  if (is_generic_name(folder.filename().native())) folder = folder.parent_path();
  const bool in_task_folder = folder.filename().native().starts_with(task);
  if (in_task_folder) origin.path = folder;
  return system_from_path(origin, !in_task_folder && !bare_name(origin.path).contains(task));
}

/// Where `system` is the name of some of the files that state none, or of a folder above them, it
/// picks those, and the rest are named after their own. False where it is a name for them all.
bool pick_among_unnamed_files(ParsedRecords& parsed, const RunTable& table,
                              const std::string& system) {
  const auto is_picked = [&](const ParsedBatch& batch) {
    const Origin& origin = *batch.origin;
    return std::ranges::any_of(origin.path.lexically_relative(origin.root.parent_path()),
                               [&](const auto& part) {
                                 return normalized_name(bare_name(part)) == normalized_name(system);
                               });
  };
  std::vector<ParsedBatch*> picked;
  std::vector<ParsedBatch*> others;
  for (ParsedBatch& batch : parsed.batches) {
    if (batch.key.system.empty()) (is_picked(batch) ? picked : others).push_back(&batch);
  }
  if (system.empty() || picked.empty() || others.empty()) return false;
  for (ParsedBatch* batch : picked) batch->key.system = system;
  for (ParsedBatch* batch : others) batch->key.system = system_after_file(*batch, table);
  return true;
}

void name_after_files(ParsedRecords& parsed, const RunTable& table) {
  const auto is_unnamed = [](const ParsedBatch& batch) { return batch.key.system.empty(); };
  if (std::ranges::none_of(parsed.batches, is_unnamed)) return;
  std::map<std::uint64_t, std::string> known = systems_by_outcomes(parsed, table);
  std::set<std::string> made;
  std::vector<ParsedBatch*> unnamed;
  for (ParsedBatch& batch : parsed.batches) {
    if (!is_unnamed(batch)) continue;
    batch.key.system = system_after_file(batch, table);
    if (const auto mark = outcomes_mark(batch.rows)) {
      const std::string& original = known.try_emplace(*mark, batch.key.system).first->second;
      if (original != batch.key.system) {
        parsed.warn(
            fmt::format("{}: states no system and has the very outcomes of {}, so it is "
                        "taken for a copy; --system would keep it apart",
                        batch.origin->name, original));
        batch.key.system = original;
        if (!made.contains(original)) continue;
      }
    }
    made.insert(batch.key.system);
    unnamed.push_back(&batch);
  }
  if (const std::string hinted = hinted_system(parsed); made.size() == 1 && !hinted.empty()) {
    for (ParsedBatch* batch : unnamed) batch->key.system = hinted;
    made = {hinted};
  }
  if (made.empty()) return;
  for (SystemInfo& system : parsed.systems) {
    if (system.name.empty() && made.size() == 1) system.name = *made.begin();
  }
  parsed.warn(fmt::format("some runs state no system, and are filed under {}; --system names them",
                          some_of(made)));
}

}  // namespace

void name_systems(ParsedRecords& parsed, const RunTable& table, const Naming& naming) {
  merge_spellings(parsed);
  name_after_neighbours(parsed);
  if (naming.system.empty()) keep_held_names(parsed, table);
  std::set<std::string> stated = stated_systems(parsed);
  std::string unnamed = naming.system;
  if (naming.for_target && pick_among_unnamed_files(parsed, table, naming.system)) return;
  if (naming.for_target) {
    for (const auto& [key, entry] : table.entries) stated.insert(key.system);
    if (unnamed.empty() && stated.size() == 1) unnamed = *stated.begin();
    if (unnamed.empty() && stated.empty()) unnamed = hinted_system(parsed);
  } else if (naming.system.empty()) {
    name_after_files(parsed, table);
    return;
  } else if (stated.size() == 1 && *stated.begin() != naming.system) {
    parsed.warn(fmt::format("the runs of {} are filed under {}", *stated.begin(), naming.system));
    rename_system(parsed, *stated.begin(), naming.system);
  } else if (stated.size() > 1 &&
             std::ranges::none_of(parsed.batches, [](const ParsedBatch& batch) {
               return batch.key.system.empty();
             })) {
    parsed.warn("--system was not used: the files name several systems themselves");
  }
  rename_system(parsed, "", unnamed);
  for (SystemInfo& system : parsed.systems) {
    if (system.name.empty()) system.name = unnamed;
  }
}

}  // namespace fewrun
