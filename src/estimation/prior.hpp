#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "fewrun/calibration.hpp"
#include "fewrun/session.hpp"
#include "math/folds.hpp"

// Turning the argument of `--prior` into a prior on the target's score.

namespace fewrun {

struct PriorOptions {
  /// The target's name in the prior's source. Its own results on this benchmark are never used.
  std::string system;
  /// Which of the source's benchmarks to predict from. If empty, the most precise one is used.
  std::string benchmark;
  /// These two replace a file as the source: a loaded calibration, or a table or proxy forecast
  /// held in memory under the source's name.
  std::shared_ptr<const Calibration> calibration;
  InMemoryInputs in_memory;
};

/// What `--prior` means. `spec` is one of:
///  - a score, with or without its standard deviation: `0.62`, `62%`, `0.62:0.05`;
///  - the JSON that `proxy estimate` or `proxy screen` wrote;
///  - a bank, table or calibration that holds the target's score on another benchmark;
///  - the same with the score given, for a target that is not in it: `terminal-bench-2=0.41`.
ScorePrior resolve_prior(const std::string& spec, const Calibration& calibration,
                         const PriorOptions& options = {});

/// `BacktestOptions::priors` from each system's score on another benchmark in `spec`, by a line
/// fitted to its fold's training systems alone. Unset for a system that the source lacks.
std::vector<std::optional<ScorePrior>> backtest_priors(const References& references,
                                                       const std::string& spec,
                                                       const PriorOptions& options, Holdout holdout,
                                                       std::uint64_t seed);

}  // namespace fewrun
