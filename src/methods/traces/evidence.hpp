#pragma once

#include <optional>

#include "methods/traces/held_out_samples.hpp"
#include "methods/traces/run_channel.hpp"

// The likelihood of what one channel shows. A ScoreReader gives a prediction r for each run. For a
// system whose score is T, on a task where the references' mean outcome is p and its own is y,
//
//   r = slope (T - mean score) + outcome_slope (y - p) + u + e
//
// where u is the same for all of the system's runs, as its style is, and e is the run's own. The
// mean of r - outcome_slope (y - p) over n runs is then a ScoreReading with the variance
// Var u + Var e / n. It is conditional on the outcomes, so it counts none of them twice, and it is
// a likelihood, so it holds however the tasks were chosen.
//
// All four numbers come from references that the reader was fitted without (evidence_fit.hpp). The
// reading misleads for a target whose style departs further from its skill than theirs did. It is
// set aside if the runs' novelty exceeds any that a held-out reference showed.

namespace fewrun {

/// Sums over the runs that a reader has read.
struct ReadRuns {
  int count = 0;
  int ungraded = 0;
  double predictions = 0;
  double surprises = 0;  ///< y - p.
  double novelty = 0;
};

struct RunEvidence {
  RunChannel channel;
  ScoreReader reader;
  double slope = 0;
  double outcome_slope = 0;
  BySize precision;      ///< 1 over the reading's variance; 0 where it says nothing.
  BySize novelty_limit;  ///< Of the mean novelty.

  /// Unset where the runs say nothing.
  [[nodiscard]] std::optional<ScoreReading> reading(const ReadRuns& runs) const;
  [[nodiscard]] bool is_novel(const ReadRuns& runs) const;

  [[nodiscard]] Json save() const;
  static RunEvidence load(const Json& saved);
  /// Earlier calibrations hold a correction to the estimate. This is the reading that has its gain.
  static RunEvidence from_correction(Json saved);
};

}  // namespace fewrun
