#pragma once

#include <cmath>
#include <span>

#include "compare/comparison.hpp"

namespace fewrun {

/// Rounds off the error of summation, so that equal scores differ by exactly 0.
inline double without_rounding_noise(double value) { return std::round(value * 1e7) / 1e7 + 0.0; }

/// How far a rerun of both systems would move the difference, as a standard deviation.
double luck_of_difference(const Comparison& comparison);

/// The verdict on the weighted mean of some benchmarks, by the first one's options. `last_look` is
/// as for `Comparison::judge`.
Judgement judge_together(std::span<const Comparison* const> comparisons,
                         std::span<const double> shares, bool last_look);

}  // namespace fewrun
