#pragma once

#include <Eigen/Core>
#include <map>
#include <span>

#include "math/folds.hpp"
#include "proxy/pace/training.hpp"

// The evaluation protocol of the PACE paper, for comparison only. Of all rules and read-outs, it
// reports the one that minimises, on the held-out systems themselves,
//
//     100 * mean absolute error - Spearman(predictions, true scores)
//
// It then picks the pairwise setting that orders the most of their pairs correctly. This is tuning
// on the test set, so its errors and intervals are smaller than a new system's would be.

namespace fewrun::pace {

/// What a method says of one held-out system.
struct HeldOutForecast {
  Forecast forecast;
  Eigen::VectorXd margins;  ///< Over each training system; positive means better.
};

/// The result is keyed by held-out system.
std::map<int, HeldOutForecast> published_protocol(const Data& data, std::span<const Fold> folds,
                                                  int budget);

}  // namespace fewrun::pace
