#pragma once

#include <span>

#include "fewrun/session.hpp"
#include "methods/curves/posterior.hpp"

// Estimates and intervals for means over tasks. Each explanation gives the mean's expectation and
// variance (posterior.hpp). The part of it that is not yet known is taken to be normal on the
// probit scale, which keeps it within its bounds. The estimate is the mixture's mean, and the
// interval lies between its quantiles, so it is lopsided where an unlikely explanation gives
// another score.
//
// The level holds on average over targets that resemble those on which the constants were tuned.

namespace fewrun {

/// `forecasts` are the posterior's. The mean is over `tasks`, or over all tasks if that is empty.
Estimate estimate_mean(const Posterior& posterior, std::span<const TaskForecast> forecasts,
                       double level, std::span<const int> tasks = {});

/// Given its mean, a task's chance q has a beta distribution with the references' correlation
/// between trials, which the task's own trials update. pass^k is the mean over the tasks of q^k,
/// and pass@k that of 1 - (1 - q)^k.
PassRates estimate_pass_rates(const Posterior& posterior, int k, double level);

}  // namespace fewrun
