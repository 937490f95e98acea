#pragma once

#include <optional>
#include <span>
#include <string>
#include <utility>

#include "fewrun/proxy_calibration.hpp"
#include "proxy/pace/forecaster.hpp"

namespace fewrun {

ProxySkill measure_proxy_skill(std::span<const pace::HeldOutError> errors);

/// Throws unless 0 < level < 1.
std::pair<double, double> proxy_interval(const pace::Forecast& forecast, double level);

}  // namespace fewrun
