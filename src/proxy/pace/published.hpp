#pragma once

#include <Eigen/Core>
#include <map>
#include <span>

#include "math/folds.hpp"
#include "proxy/pace/training.hpp"

namespace fewrun::pace {

/// What a method says of one held-out system.
struct Verdict {
  Forecast forecast;
  Eigen::VectorXd margins;  ///< Over each training system; positive means better.
};

/// The paper's protocol, by held-out system, for comparison only. Of all settings it reports the
/// one that best predicts the held-out systems themselves, first for scores and then for pairs, so
/// its errors are smaller than any new system's will be.
std::map<int, Verdict> published_protocol(const Data& data, std::span<const Fold> folds,
                                          int budget);

}  // namespace fewrun::pace
