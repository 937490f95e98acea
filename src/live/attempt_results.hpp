#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "fewrun/calibration.hpp"
#include "live/executor.hpp"

namespace fewrun::live {

/// What one attempt reported, from all the places where it may have.
struct AttemptResults {
  std::vector<Run> scored;
  std::optional<double> command_cost_usd;
  std::optional<double> grader_cost_usd;
  std::vector<TraceVector> vectors;  ///< Of a trace that no result file goes with.
  std::string unreadable;            ///< Why `out` could not be read.
  std::string problem;
  /// The command itself said that it has no valid result, which no exit code overrules.
  bool refused = false;
  bool agent_broke = false;  ///< By its own word or log, so that grading again would not help.
  std::vector<std::string> warnings;
};

/// A last line of JSON stands over any file. On a regrading, only newer files give a score.
AttemptResults find_results(const Job& job, const Ending& ending, const Calibration& calibration,
                            int task, bool with_traces);

/// The end of a file, without trailing space; empty where there is no such file.
std::string file_tail(const std::filesystem::path& path, std::streamoff bytes);

}  // namespace fewrun::live
