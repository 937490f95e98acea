#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "harnesses/run_fields.hpp"

namespace fewrun::harnesses {

/// Collects the outcomes of Harbor trials, which up to three files may report. A trial's
/// result.json takes precedence. The job's summary is used if the job has no trial results at all,
/// and a trial's reward file if neither of those gives the trial.
struct HarborJobs : Pending {
  using ByTrialFolder = std::map<std::filesystem::path, PendingRun>;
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
