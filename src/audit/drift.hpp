#pragma once

#include <span>
#include <vector>

// Tests for a calibration that no longer fits.

namespace fewrun {

/// What the references and the new systems did on one task.
struct DriftEvidence {
  double reference_rate = 0;
  double references = 0;  ///< How many the rate rests on.
  /// By new system: what the calibration expects of a system that strong, and what it scored.
  std::vector<double> expected;
  std::vector<double> observed;
};

struct Drift {
  double expected = 0;  ///< The new systems' mean score, had the task kept in step with the rest.
  double observed = 0;
  double p_value = 1;
};

/// By task, a likelihood-ratio test of whether its log-odds moved between the references and the
/// new systems. A move that most tasks share is only a change of ability, and is taken out. So is
/// the extra scatter that most tasks show, which comes from new systems being related.
std::vector<Drift> task_drifts(std::span<const DriftEvidence> tasks);

/// Benjamini and Hochberg's rule: at most `rate` of the discoveries are false, on average.
std::vector<bool> discoveries(std::span<const double> p_values, double rate);

/// The chance of at most `hits` in `trials`.
double binomial_lower_tail(int hits, int trials, double chance);

/// Against the claim that these errors, each in its own standard deviations, have a mean within
/// ±`tolerance`.
double bias_p_value(std::span<const double> errors, double tolerance);

}  // namespace fewrun
