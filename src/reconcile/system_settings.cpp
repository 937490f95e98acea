// Runs of one stated system with different settings are of different systems.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <unordered_map>

#include "core/names.hpp"
#include "core/random.hpp"
#include "reconcile/naming.hpp"

namespace fewrun {
namespace {

/// A stated system with one choice of settings.
struct Variant {
  std::string label;       ///< The first of its batches' labels.
  bool has_score = false;  ///< Runs that all broke show nothing, and may not know their settings.
  bool is_fixed = false;   ///< It keeps the plain name, which the user gave it or a bank holds.
  std::string name;

  void note(const Setup& setup) {
    if (label.empty() || (!setup.label.empty() && setup.label < label)) label = setup.label;
  }
};
using Variants = std::map<Settings, Variant>;

/// The settings that every variant with a score has.
Settings common_settings(const Variants& variants) {
  std::optional<Settings> common;
  for (const auto& [settings, variant] : variants) {
    if (!variant.has_score) continue;
    Settings shared;
    std::ranges::set_intersection(common.value_or(settings), settings,
                                  std::inserter(shared, shared.end()));
    common = std::move(shared);
  }
  return common.value_or(Settings());
}

Settings without(Settings settings, const Settings& common) {
  for (const auto& [name, value] : common) settings.erase(name);
  return settings;
}

void name_variants(const std::string& system, Variants& variants) {
  constexpr std::size_t longest_suffix = 60;
  std::set<std::string> labels;
  long scored = 0;
  for (const auto& [settings, variant] : variants) {
    scored += variant.has_score ? 1 : 0;
    if (variant.has_score && !variant.label.empty()) labels.insert(variant.label);
  }
  const Settings common = common_settings(variants);
  for (auto& [settings, variant] : variants) {
    if (variant.is_fixed || variant.name.empty()) variant.name = system;
    if (scored < 2 || variant.is_fixed || !variant.has_score) continue;
    if (std::ssize(labels) == scored) {
      // A system that is named after its folder need not say so twice.
      const bool says_all = variant.label.starts_with(system + "-") || variant.label == system;
      variant.name = says_all ? variant.label : agent_system_name(system, variant.label);
      continue;
    }
    const Settings distinctive = without(settings, common);
    std::string suffix = distinctive.empty() ? "" : settings_text(distinctive);
    if (suffix.size() > longest_suffix) suffix = short_hash(suffix);
    variant.name = agent_system_name(system, suffix);
  }
}

std::set<std::string> differing_names(const Variants& variants) {
  const Settings common = common_settings(variants);
  std::set<std::string> names;
  for (const auto& [settings, variant] : variants) {
    if (!variant.has_score) continue;
    for (const auto& [name, value] : without(settings, common)) names.insert(name);
  }
  return names;
}

class SettingsSeparator {
 public:
  SettingsSeparator(ParsedRecords& parsed, RunTable& table, const Naming& naming)
      : parsed_(parsed), table_(table), naming_(naming) {}

  void run() {
    note_parsed();
    keep_stored_names();
    note_stored();
    for (auto& [key, variants] : variants_) {
      name_variants(key.system, variants);
      describe(key, variants);
    }
    rename_stored();
    rename_parsed();
  }

 private:
  void note_parsed() {
    for (ParsedBatch& batch : parsed_.batches) {
      const Setup& setup = batch.origin->setup;
      if (!setup.settings) continue;
      batch.stated_system = batch.key.system;
      Variant& variant = variants_[batch.key][*setup.settings];
      variant.note(setup);
      variant.has_score |=
          std::ranges::any_of(batch.rows, [](const RunRow& row) { return !std::isnan(row.score); });
      touched_.insert(batch.key);
    }
    // The name that the user gives to the runs of one setting is final.
    for (ParsedBatch& batch : parsed_.batches) {
      if (!batch.stated_system) continue;
      Variants& variants = variants_[batch.key];
      const bool is_named =
          !naming_.for_target && batch.key.system == naming_.system &&
          std::ranges::count(std::views::values(variants), true, &Variant::has_score) < 2;
      if (!is_named && !naming_.same_system) continue;
      variants[*batch.origin->setup.settings].is_fixed = true;
      batch.stated_system.reset();
    }
  }

  /// A bank may hold some of the trials under a name of the user's. They keep it, and so do the
  /// other runs that were read with the same settings, unless the bank has several names for those.
  void keep_stored_names() {
    if (!naming_.system.empty() || table_.entries.empty()) return;
    std::unordered_map<int, const std::string*> system_of_trial;
    for (const auto& [key, entry] : table_.entries) {
      for (const RunRow& row : entry.rows) {
        if (row.trial != 0 && row.batch != 0 && !table_.batches[row.batch].stated_system)
          system_of_trial[row.trial] = &key.system;
      }
    }
    const auto stored_name = [&](const ParsedBatch& batch) -> const std::string* {
      const auto found = system_of_trial.find(batch.rows.front().trial);
      return batch.origin->setup.has_unique_trials && found != system_of_trial.end() ? found->second
                                                                                     : nullptr;
    };
    for (const ParsedBatch& batch : parsed_.batches) {
      if (const std::string* name = stored_name(batch))
        kept_names_[{batch.key.system, batch.origin->setup.settings}].insert(*name);
    }
    for (ParsedBatch& batch : parsed_.batches) {
      const auto names = kept_names_.find({batch.key.system, batch.origin->setup.settings});
      if (names == kept_names_.end()) continue;
      const std::string* name = stored_name(batch);
      if (name == nullptr && names->second.size() > 1) continue;
      if (name == nullptr) name = &*names->second.begin();
      if (*name == batch.key.system && batch.stated_system)
        variants_[batch.key][*batch.origin->setup.settings].is_fixed = true;
      batch.key.system = *name;
      batch.stated_system.reset();
    }
    for (const auto& [stated, names] : kept_names_) {
      if (names == std::set{stated.first}) continue;
      parsed_.warn(fmt::format("the bank already holds runs of {} as {}, and keeps that name",
                               stated.first, abbreviated_list(names)));
    }
  }

  void note_stored() {
    for (const auto& [key, entry] : table_.entries) {
      Variant* variant = nullptr;
      for (int number = 0; const RunRow& row : entry.rows) {
        const Batch& batch = table_.batches[row.batch];
        if (!batch.setup.settings) continue;
        if (std::exchange(number, row.batch) != row.batch) {
          const EntryKey stated{key.benchmark, batch.stated_system.value_or(key.system)};
          variant = &variants_[stated][*batch.setup.settings];
          variant->note(batch.setup);
          variant->name = key.system;
          const bool is_pooled =
              naming_.same_system && (naming_.for_target || touched_.contains(stated));
          if (is_pooled) pooled_batches_.push_back(number);
          variant->is_fixed |= !batch.stated_system || is_pooled;
        }
        variant->has_score |= !std::isnan(row.score);
      }
    }
  }

  /// Gives each new name what is known of the stated system, and says what was parted or pooled.
  void describe(const EntryKey& key, const Variants& variants) {
    std::set<std::string> names;
    long scored = 0;
    for (const auto& [settings, variant] : variants) {
      if (variant.name != key.system) renamed_.emplace(key.system, variant.name);
      if (variant.has_score) names.insert(variant.name);
      scored += variant.has_score ? 1 : 0;
    }
    if (scored < 2 || !touched_.contains(key) || naming_.same_system || key.system.empty()) return;
    parsed_.warn(fmt::format(
        "the runs of {} differ in their settings ({}), {}", key.system,
        abbreviated_list(differing_names(variants)),
        std::ssize(names) < scored
            ? "and are pooled all the same under the name that was given"
            : fmt::format("so they are {}; --same-system pools them", abbreviated_list(names))));
  }

  void rename_stored() {
    std::map<EntryKey, std::vector<RunRow>> moved;
    for (auto& [key, entry] : table_.entries) {
      const auto name_of = [&](const RunRow& row) -> const std::string& {
        const Batch& batch = table_.batches[row.batch];
        if (!batch.stated_system) return key.system;
        return variants_[{key.benchmark, *batch.stated_system}][*batch.setup.settings].name;
      };
      // Ungraded rows have no batch, and go where the graded ones go if none of those stays.
      std::set<std::string> names;
      for (int number = 0; const RunRow& row : entry.rows) {
        if (std::exchange(number, row.batch) != row.batch && row.batch != 0)
          names.insert(name_of(row));
      }
      if (names.empty() || names == std::set{key.system}) continue;
      for (const RunRow& row : std::exchange(entry.rows, {})) {
        moved[{key.benchmark, names.size() == 1 ? *names.begin() : name_of(row)}].push_back(row);
      }
      entry.changed = true;
    }
    for (const auto& [key, rows] : moved) {
      table_.entries[key].rows.append_range(rows);
      table_.entries[key].changed = true;
    }
    for (const int number : pooled_batches_) table_.batches[number].stated_system.reset();
  }

  void rename_parsed() {
    // An agent's log may not say which benchmark it is on.
    std::map<std::pair<std::string, std::optional<Settings>>, std::string> on_any_benchmark;
    for (ParsedBatch& batch : parsed_.batches) {
      if (!batch.stated_system) continue;
      const std::optional<Settings>& settings = batch.origin->setup.settings;
      batch.key.system = on_any_benchmark[{*batch.stated_system, settings}] =
          variants_[batch.key][*settings].name;
    }
    for (const auto& [stated, names] : kept_names_) on_any_benchmark[stated] = *names.begin();
    for (UngradedRun& ungraded : parsed_.ungraded_runs) {
      Run& run = ungraded.run;
      const std::optional<Settings>& settings = ungraded.origin->setup.settings;
      const auto named = on_any_benchmark.find({run.system, settings});
      if (!settings || named == on_any_benchmark.end()) continue;
      const auto own = variants_.find({run.benchmark, run.system});
      const bool is_own = own != variants_.end() && own->second.contains(*settings) &&
                          !kept_names_.contains(named->first);
      run.system = is_own ? own->second.at(*settings).name : named->second;
    }
    std::map<std::string, SystemInfo> stated = table_.systems;
    for (const SystemInfo& system : parsed_.systems) stated.try_emplace(system.name, system);
    for (const auto& [system, name] : renamed_) {
      if (!stated.contains(system)) continue;
      // First, so that whatever is said of the new name itself prevails.
      parsed_.systems.insert(parsed_.systems.begin(), stated[system])->name = name;
    }
  }

  ParsedRecords& parsed_;
  RunTable& table_;
  const Naming& naming_;
  std::map<EntryKey, Variants> variants_;  ///< By benchmark and stated system.
  std::set<EntryKey> touched_;             ///< Those that the parsed runs are of.
  std::map<std::pair<std::string, std::optional<Settings>>, std::set<std::string>> kept_names_;
  std::vector<int> pooled_batches_;  ///< The table's, that --same-system pools.
  std::set<std::pair<std::string, std::string>> renamed_;  ///< Stated names, with new ones.
};

}  // namespace

void separate_settings(ParsedRecords& parsed, RunTable& table, const Naming& naming) {
  SettingsSeparator(parsed, table, naming).run();
}

}  // namespace fewrun
