#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "fewrun/accuracy.hpp"

namespace fewrun {

Accuracy measure_accuracy(std::span<const Prediction> predictions, std::uint64_t seed = 0);

/// Ranks count from 1, and tied values share their mean rank.
std::vector<double> average_ranks(std::span<const double> values);

/// Each of these correlations is 0 if either argument is constant.
double pearson(std::span<const double> first, std::span<const double> second);
double spearman(std::span<const double> first, std::span<const double> second);
double kendall_tau_b(std::span<const double> first, std::span<const double> second);

/// The standard error of the mean of `values`, by resampling them.
double bootstrap_se(std::span<const double> values, std::uint64_t seed = 0);

}  // namespace fewrun
