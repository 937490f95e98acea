#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "fewrun/calibration.hpp"
#include "fewrun/session.hpp"
#include "math/folds.hpp"

// Turning the arguments of `--prior` into a prior on the target's score.

namespace fewrun {

/// One value of `--prior`. `spec` is one of:
///  - a score, with or without its standard deviation: `0.62`, `62%`, `0.62:0.05`;
///  - the JSON that `proxy estimate` or `proxy screen` wrote;
///  - a bank, table or calibration that holds the target's score on other benchmarks;
///  - the same with the score given, for a target that is not in it: `terminal-bench-2=0.41`;
///  - `catalogue`, for the shipped calibrations that have the target's model.
struct PriorInput {
  std::string spec;
  std::shared_ptr<const Calibration> calibration;  ///< If set, it is the source that `spec` names.
};

struct PriorOptions {
  std::vector<PriorInput> inputs;
  /// The target's name in the sources. Its own results on this benchmark are never used.
  std::string system;
  /// Finds the target where its name does not. If it is set, the catalogue is always a source.
  std::string model;
  /// Which of a source's benchmarks to predict from. If empty, all are used.
  std::string benchmark;
  InMemoryInputs in_memory;  ///< Tables or proxy forecasts, under the names that specs give.
};

/// Pools all that the options tell of the target; unset if that is nothing.
std::optional<ScorePrior> resolve_prior(const Calibration& calibration,
                                        const PriorOptions& options);

/// `BacktestOptions::priors`, by lines fitted to each fold's training systems alone. The held-out
/// families are also taken out of each shipped calibration that has any of the same tasks. Unset
/// for a system that the sources lack.
std::vector<std::optional<ScorePrior>> backtest_priors(const References& references,
                                                       const PriorOptions& options, Holdout holdout,
                                                       std::uint64_t seed);

}  // namespace fewrun
