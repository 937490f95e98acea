#pragma once

#include <span>

#include "fewrun/target.hpp"
#include "model/constants.hpp"

// One system on several benchmarks. Each has a study of its own, since linking them through one
// ability lowers no error. But the errors go together. With weights w, and each error's standard
// deviation parted into the model's doubt d and the luck l of a pass, which is independent,
//
//   Var(mean) = (1 - correlation) sum (w d)^2 + correlation (sum w d)^2 + sum (w l)^2

namespace fewrun {

/// Both are standard deviations, or both the same multiple of those.
struct ErrorSize {
  double doubt = 0;
  double luck = 0;

  /// Parts an error of this size in all.
  static ErrorSize of(double whole, double luck);
};

/// The size of the mean's error. `shares` sum to 1.
double error_of_mean(std::span<const double> shares, std::span<const ErrorSize> errors,
                     double correlation = suite_constants.error_correlation);

/// Each side of the interval is found by itself. The estimates have one level, and `luck_sds` may
/// be empty. The mean of one estimate is that estimate, without its warnings.
Estimate weighted_mean(std::span<const double> shares, std::span<const Estimate> estimates,
                       std::span<const double> luck_sds,
                       double correlation = suite_constants.error_correlation);

}  // namespace fewrun
