#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "fewrun/calibration.hpp"
#include "fewrun/live.hpp"
#include "live/executor.hpp"

namespace fewrun::live {

/// By `Fault`, as the journal and the results table spell them.
inline constexpr std::array<std::string_view, 4> fault_names{"none", "agent", "infrastructure",
                                                             "unknown"};

inline constexpr std::string_view time_out_detail = "time-out";

/// What came of one attempt.
struct AttemptOutcome {
  enum class Kind {
    unstarted,
    scored,
    broken,       ///< An infrastructure error, which uses up a retry.
    interrupted,  ///< Stopped from outside before it had a result.
  };
  Kind kind = Kind::unstarted;
  /// The scored trials; otherwise one run without a score, which holds the cost and the cause.
  /// Empty where nothing was started.
  std::vector<Run> runs;
  /// The command's work is in its folder, and only a grader need run on it.
  bool only_grading_failed = false;
  bool graded = false;  ///< Its score is from a grader.
  std::vector<std::string> warnings;

  [[nodiscard]] std::optional<double> cost_usd() const;
};

/// Reads an ended job's result: a last line of JSON, else result files in its `out` folder, else
/// its exit code or time-out. Whatever is wrong with these makes the outcome `broken`.
AttemptOutcome read_outcome(const Job& job, const Ending& ending, const Calibration& calibration,
                            int task, const ScoringOptions& options);

}  // namespace fewrun::live
