#include <algorithm>
#include <bit>
#include <ranges>
#include <span>

#include "core/names.hpp"
#include "core/random.hpp"
#include "fewrun/error.hpp"
#include "reconcile/naming.hpp"

namespace fewrun {
namespace {

void rename_system(ParsedRecords& parsed, const std::string& from, const std::string& to) {
  for (ParsedBatch& batch : parsed.batches) {
    if (batch.key.system == from) batch.key.system = to;
  }
  if (from.empty()) return;
  for (UngradedRun& ungraded : parsed.ungraded_runs) {
    if (ungraded.run.system == from) ungraded.run.system = to;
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

/// Merges names such as "Alpha" and "alpha" into the spelling with the most runs. If two spellings
/// both ran the same task, they are taken to be different systems and are left alone.
void merge_spellings(ParsedRecords& parsed) {
  std::map<std::string, std::map<std::string, std::vector<const ParsedBatch*>>> spellings;
  for (const ParsedBatch& batch : parsed.batches) {
    spellings[normalized_name(batch.key.system)][batch.key.system].push_back(&batch);
  }
  for (const auto& [form, names] : spellings) {
    if (names.size() < 2 || form.empty()) continue;
    std::map<std::pair<std::string_view, int>, const std::string*> name_by_task;
    std::pair<std::size_t, std::string> commonest;
    bool overlap = false;
    for (const auto& [name, batches] : names) {
      std::size_t runs = 0;
      for (const ParsedBatch* batch : batches) {
        runs += batch->rows.size();
        for (const RunRow& row : batch->rows) {
          overlap |=
              name_by_task.try_emplace({batch->key.benchmark, row.task}, &name).first->second !=
              &name;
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

/// When the agent logs name several systems, gives a grader's report that states none the system of
/// the logs in the same folder, and their benchmark too if it states none.
void name_after_neighbours(ParsedRecords& parsed) {
  std::map<std::filesystem::path, std::set<EntryKey>> by_folder;
  std::set<std::string> systems;
  for (const UngradedRun& ungraded : parsed.ungraded_runs) {
    if (ungraded.run.system.empty()) continue;
    by_folder[ungraded.origin->path.parent_path()].insert(
        {ungraded.run.benchmark, ungraded.run.system});
    systems.insert(ungraded.run.system);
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

/// Gives a grader's report the settings of the agent's logs nearest to it in the folder tree, if
/// those are all alike.
void take_settings_of_logs(ParsedRecords& parsed) {
  std::map<std::filesystem::path, const Setup*> by_folder;
  for (const UngradedRun& ungraded : parsed.ungraded_runs) {
    const Setup& setup = ungraded.origin->setup;
    for (auto folder = ungraded.origin->path; setup.settings && folder.has_relative_path();) {
      folder = folder.parent_path();
      const auto [known, is_new] = by_folder.try_emplace(folder, &setup);
      if (!is_new && (known->second == nullptr || known->second->settings == setup.settings)) break;
      if (!is_new) known->second = nullptr;
    }
  }
  for (ParsedBatch& batch : parsed.batches) {
    if (batch.origin->setup.settings || by_folder.empty()) continue;
    auto folder = batch.origin->path.parent_path();
    while (folder.has_relative_path() && !by_folder.contains(folder)) folder = folder.parent_path();
    const auto logs = by_folder.find(folder);
    if (logs == by_folder.end() || logs->second == nullptr) continue;
    auto origin = std::make_shared<Origin>(*batch.origin);
    origin->setup.settings = logs->second->settings;
    batch.origin = std::move(origin);
  }
}

/// Returns the system that the ungraded runs state, or "" unless they state exactly one.
std::string hinted_system(const ParsedRecords& parsed) {
  std::set<std::string> names;
  for (const UngradedRun& ungraded : parsed.ungraded_runs) names.insert(ungraded.run.system);
  names.erase("");
  return names.size() == 1 ? *names.begin() : "";
}

/// Hashes the rows' tasks, scores and costs, in any order. Returns nothing if two systems could
/// have these outcomes by chance: when there are few rows, or all have the same score.
std::optional<std::uint64_t> outcomes_fingerprint(std::span<const RunRow> rows) {
  constexpr std::size_t fewest_distinctive_rows = 10;
  const auto differs = [&](const RunRow& row) { return row.score != rows.front().score; };
  if (rows.size() < fewest_distinctive_rows || std::ranges::none_of(rows, differs))
    return std::nullopt;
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
    if (const auto hash = outcomes_fingerprint(rows)) systems.emplace(*hash, system);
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
  // A file with one run may be named after its task, or lie in a folder that is. Such a name must
  // not become the system's.
  Origin origin = *batch.origin;
  const std::string& task = table.tasks[batch.rows.front().task];
  std::filesystem::path folder = origin.path.parent_path();
  if (is_generic_name(folder.filename().native())) folder = folder.parent_path();
  const bool in_task_folder = folder.filename().native().starts_with(task);
  if (in_task_folder) origin.path = folder;
  return system_from_path(origin, !in_task_folder && !bare_name(origin.path).contains(task));
}

/// Lets --system pick among files that state no system. Files that are named `system`, or lie under
/// a folder of that name, get that system, and the rest are named after their own paths. Returns
/// false, and changes nothing, if `system` matches all of the files or none.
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

/// Names each batch that states no system after its file or folder. A batch with exactly the
/// outcomes of a known system is taken for a copy, and gets that system's name. Not so among
/// targets, where a file is meant as a system, and two versions may well agree on a few tasks.
void name_after_files(ParsedRecords& parsed, const RunTable& table, bool are_targets) {
  const auto is_unnamed = [](const ParsedBatch& batch) { return batch.key.system.empty(); };
  if (std::ranges::none_of(parsed.batches, is_unnamed)) return;
  std::map<std::uint64_t, std::string> known = systems_by_outcomes(parsed, table);
  std::set<std::string> derived_names;
  std::vector<ParsedBatch*> unnamed;
  for (ParsedBatch& batch : parsed.batches) {
    if (!is_unnamed(batch)) continue;
    batch.key.system = system_after_file(batch, table);
    if (const auto hash = outcomes_fingerprint(batch.rows); hash && !are_targets) {
      const std::string& original = known.try_emplace(*hash, batch.key.system).first->second;
      if (original != batch.key.system) {
        parsed.warn(
            fmt::format("{}: states no system and has the very outcomes of {}, so it is "
                        "taken for a copy; --system would keep it apart",
                        batch.origin->name, original));
        batch.key.system = original;
        if (!derived_names.contains(original)) continue;
      }
    }
    derived_names.insert(batch.key.system);
    unnamed.push_back(&batch);
  }
  if (const std::string hinted = hinted_system(parsed);
      derived_names.size() == 1 && !hinted.empty()) {
    for (ParsedBatch* batch : unnamed) batch->key.system = hinted;
    derived_names = {hinted};
  }
  if (derived_names.empty()) return;
  for (SystemInfo& system : parsed.systems) {
    if (system.name.empty() && derived_names.size() == 1) system.name = *derived_names.begin();
  }
  if (are_targets) return;
  parsed.warn(fmt::format("some runs state no system, and are filed under {}; --system names them",
                          abbreviated_list(derived_names)));
}

}  // namespace

void name_systems(ParsedRecords& parsed, const RunTable& table, const Naming& naming) {
  merge_spellings(parsed);
  name_after_neighbours(parsed);
  take_settings_of_logs(parsed);
  std::set<std::string> stated = stated_systems(parsed);
  std::string unnamed = naming.system;
  if (naming.for_target && pick_among_unnamed_files(parsed, table, naming.system)) return;
  if (naming.for_target && !naming.for_several) {
    for (const auto& [key, entry] : table.entries) stated.insert(key.system);
    if (unnamed.empty() && stated.size() == 1) unnamed = *stated.begin();
    if (unnamed.empty() && stated.empty()) unnamed = hinted_system(parsed);
    for (ParsedBatch& batch : parsed.batches) {
      if (batch.key.system.empty() && naming.system.empty() && !naming.same_system)
        batch.presumed_from = system_after_file(batch, table);
    }
  } else if (naming.system.empty()) {
    name_after_files(parsed, table, naming.for_several);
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
