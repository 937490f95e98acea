#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "fewrun/proxy_calibration.hpp"
#include "fewrun/runs.hpp"
#include "math/folds.hpp"
#include "proxy/pace/data.hpp"
#include "proxy/pace/forecaster.hpp"
#include "proxy/pace/training.hpp"

namespace fewrun {

/// Throws an Error that lists the benchmarks where none has this name.
const References& benchmark_named(std::span<const References> benchmarks, std::string_view name);

/// The distinct capabilities that a note or a source lists.
std::vector<std::string> capabilities_in(std::string_view list);

/// Scores are kept to four decimals, so that a saved calibration holds them exactly.
double stored_score(double score);

/// The random permutation for `pace::Data::tie_key`.
std::vector<int> proxy_tie_keys(int instances, std::uint64_t seed);

/// Splits these systems into inner folds. Relatives stay together unless `holdout` is `system`.
std::vector<std::vector<int>> proxy_inner_groups(const ProxyTable& table,
                                                 std::span<const int> systems, Holdout holdout);

/// The calibration's method, under its tuned rule.
pace::Selector selector_of(const ProxyCalibration& calibration);
/// Its forecaster on the best `count` of `available`. `training` is its own, and must outlive that.
pace::Forecaster forecaster_of(const ProxyCalibration& calibration, const pace::Training& training,
                               std::span<const int> available, int count);

/// The result points into the calibration, which must outlive it.
pace::Training training_of(const ProxyCalibration& calibration);
/// The same as `training_of(calibration).pool`, but cheaper, since it builds no folds.
pace::Pool pool_of(const ProxyCalibration& calibration);

}  // namespace fewrun
