#include "harnesses/harbor_jobs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "core/names.hpp"

namespace fewrun::harnesses {

/// Jobs that run one agent and model on the same task with different settings are separate
/// experiments, not repeated trials. Each setting becomes a system, named <agent>__<model>__<job>
/// after its first job.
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
  for (const auto& [folder, pending] : results) result_of_job[folder.parent_path()] = &pending.run;
  std::erase_if(summarized, [&](const auto& trial) {
    return result_of_job.contains(trial.first.parent_path());
  });
  // A job usually has one agent, so a trial without result.json takes the system and benchmark of
  // the job's other trials.
  for (auto& [folder, pending] : bare_rewards) {
    pending.run.system = system_of_trial[pending.run.trial];
    const auto sibling = result_of_job.find(folder.parent_path());
    if (sibling == result_of_job.end()) continue;
    pending.run.system = sibling->second->system;
    pending.run.benchmark = sibling->second->benchmark;
  }
  results.merge(summarized);
  results.merge(bare_rewards);

  for (auto& [folder, pending] : results) {
    Run& run = pending.run;
    const Run dataset = datasets.for_file(folder);
    if (run.benchmark.empty()) run.benchmark = dataset.benchmark;
    if (run.benchmark == dataset.benchmark) run.benchmark_version = dataset.benchmark_version;
    records.set_origin(pending.origin);
    records.add_run(std::move(run));
  }
}

}  // namespace fewrun::harnesses
