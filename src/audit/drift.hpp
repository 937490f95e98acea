#pragma once

#include <span>
#include <vector>

// The statistical tests of an audit, chiefly whether a task's difficulty has drifted.
//
// For new system i on task j, with `expected` the calibration's prediction,
//
//     logit P(pass) = logit(expected[i][j]) + common + shift[j]
//
// `common` is the median of the tasks' own fitted shifts; a move that most tasks share is a change
// in ability, not drift. The calibration's difficulty is itself an estimate, so the null hypothesis
// is not shift[j] = 0. It is that the references, as one binomial observation at half their number,
// have the same shift as the new systems. With z the signed root of that likelihood-ratio
// statistic,
//
//     inflation = max(median |z| / 0.674, 1)
//     p-value   = 2 * Phi(-|z| / inflation)
//
// The inflation factor absorbs the overdispersion that comes from new systems being related.
//
// Both medians assume that most tasks have not drifted, so the test misses a drift that most of
// them share. The normal approximation is rough with few new systems.

namespace fewrun {

/// What the references and the new systems did on one task.
struct DriftEvidence {
  double reference_rate = 0;
  double references = 0;  ///< The number of references behind `reference_rate`.
  /// For each new system, the score that the calibration expects at its ability, and its real one.
  std::vector<double> expected;
  std::vector<double> observed;
};

struct Drift {
  double expected = 0;  ///< The new systems' expected mean score, with the common shift alone.
  double observed = 0;
  double p_value = 1;
};

/// One result for each task. A task that no new system ran has a p-value of 1.
std::vector<Drift> task_drifts(std::span<const DriftEvidence> tasks);

/// Which hypotheses are rejected at a false discovery rate of `rate`.
std::vector<bool> benjamini_hochberg(std::span<const double> p_values, double rate);

/// The chance of at most `hits` in `trials`.
double binomial_lower_tail(int hits, int trials, double chance);

/// The p-value of a z-test of the null hypothesis that the mean of these standardised errors is
/// within ±`tolerance`. Their variance is taken to be at least 1.
double bias_p_value(std::span<const double> errors, double tolerance);

}  // namespace fewrun
