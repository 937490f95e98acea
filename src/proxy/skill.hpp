#pragma once

#include <optional>
#include <span>
#include <string>
#include <utility>

#include "fewrun/proxy_calibration.hpp"
#include "proxy/pace/forecaster.hpp"

namespace fewrun {

/// Tests whether the proxy's absolute errors are smaller than those of the training mean, by a
/// one-sided paired t-test at 10% with a bootstrap standard error. It needs at least three errors.
ProxySkill measure_proxy_skill(std::span<const pace::CrossValidationError> errors);

/// With v the references' mean variance of one task's score, and J tasks, the plain score of n has
/// the squared error v (1/n - 1/J), and n runs add n / v to the precision of a forecast. Errors are
/// taken to be normal.
ProxyWorth proxy_worth(const ProxyTable& table, int instances, double mae, double mean_mae);

/// The central interval, as (low, high). Throws unless 0 < level < 1.
std::pair<double, double> proxy_interval(const pace::Forecast& forecast, double level);

}  // namespace fewrun
