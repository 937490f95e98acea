#pragma once

#include <optional>
#include <vector>

#include "cli/command.hpp"
#include "estimation/prior.hpp"

namespace fewrun::cli {

/// --prior, --prior-benchmark, --prior-system.
Options prior_options();
/// Unset without --prior. The target is named by --prior-system, by --system or in its results.
std::optional<ScorePrior> prior_from(const Arguments& arguments, const Calibration& calibration);

/// --prior, --prior-benchmark.
Options backtest_prior_options();
/// Empty without --prior.
std::vector<std::optional<ScorePrior>> backtest_priors_from(const Arguments& arguments,
                                                            const References& references,
                                                            Holdout holdout);

}  // namespace fewrun::cli
