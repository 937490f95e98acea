#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "harnesses/run_fields.hpp"

namespace fewrun::harnesses {

/// A trial's result.json has the last word. Its bare reward file stands in where that is missing,
/// and the job's summary where the job has no trial results at all.
struct HarborJobs : Pending {
  using ByTrialFolder = std::map<std::filesystem::path, HeldRun>;
  ByTrialFolder results;
  ByTrialFolder bare_rewards;
  ByTrialFolder summarized;
  FolderDefaults datasets;
  std::map<std::string, std::string> system_of_trial;
  /// By trial folder: the agent's version and arguments.
  std::map<std::filesystem::path, std::string> settings;

  void finish(Records& records) override;

 private:
  void separate_experiments(Records& records);
};

}  // namespace fewrun::harnesses
