#include "harnesses/harbor_jobs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "core/names.hpp"

namespace fewrun::harnesses {

/// Jobs that score the same task under other settings are experiments, not trials. Each setting
/// of such an agent and model becomes a system, named after its first job.
void HarborJobs::separate_experiments(Records& records) {
  std::map<std::array<std::string_view, 3>, std::string_view> setting_of_task;
  std::set<std::string> varied;
  for (const auto& [folder, setting] : settings) {
    const Run& run = results.at(folder).run;
    if (!run.score) continue;
    const auto first =
        setting_of_task.try_emplace({run.system, run.benchmark, run.task}, setting).first;
    if (first->second != setting) varied.insert(run.system);
  }
  std::map<std::pair<std::string, std::string_view>, std::string> names;
  std::set<std::string> taken;
  for (const auto& [folder, setting] : settings) {
    std::string& system = results.at(folder).run.system;
    if (!varied.contains(system)) continue;
    const auto [name, is_new] = names.try_emplace({system, setting});
    if (is_new) {
      name->second = agent_system_name(system, folder_above(folder));
      while (!taken.insert(name->second).second) name->second += '+';
      const std::size_t split = std::min(system.find("__"), system.size());
      records.add_system({.name = name->second,
                          .model = system.substr(std::min(split + 2, system.size())),
                          .harness = system.substr(0, split)});
    }
    system = name->second;
  }
  for (const std::string& system : varied) {
    records.warn(
        fmt::format("{} ran the same tasks in several versions or with other arguments, so each "
                    "is a system of its own",
                    system));
  }
}

void HarborJobs::finish(Records& records) {
  separate_experiments(records);
  std::map<std::filesystem::path, const Run*> result_of_job;
  for (const auto& [folder, held] : results) result_of_job[folder.parent_path()] = &held.run;
  std::erase_if(summarized, [&](const auto& trial) {
    return result_of_job.contains(trial.first.parent_path());
  });
  // A job mostly has one agent, and a trial that lost its result should not look like another.
  for (auto& [folder, held] : bare_rewards) {
    held.run.system = system_of_trial[held.run.trial];
    const auto sibling = result_of_job.find(folder.parent_path());
    if (sibling == result_of_job.end()) continue;
    held.run.system = sibling->second->system;
    held.run.benchmark = sibling->second->benchmark;
  }
  results.merge(summarized);
  results.merge(bare_rewards);

  for (auto& [folder, held] : results) {
    Run& run = held.run;
    const Run dataset = datasets.for_file(folder);
    if (run.benchmark.empty()) run.benchmark = dataset.benchmark;
    if (run.benchmark == dataset.benchmark) run.benchmark_version = dataset.benchmark_version;
    records.set_origin(held.origin);
    records.add_run(std::move(run));
  }
}

}  // namespace fewrun::harnesses
