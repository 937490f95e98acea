#pragma once

#include "methods/curves/score_posterior.hpp"

// Widens a posterior's variance v for three signs that the model may not hold, in this order:
//
//   1. Misfit. With p a seen task's chance, y its outcome and e = dispersion p (1 - p),
//        v *= 1 + max(sum ((y - p)^2 - e), 0) / (1 + sum e).
//   2. Few references. With W the sum of their weights and a = 1 / (1 + (W / 5)^2),
//        v += a max(sampling_share * (a random sample's variance) - v, 0).
//   3. Extrapolation. With P the normal probability that the score is outside their range,
//        sd = (1 + 0.3 P (1 - a / 2)) sqrt(v).
//
// The delta method then takes sd to the arcsine scale. These rules are heuristics. Misfit shows
// only on the tasks seen, so a target that departs from the model on other tasks goes unnoticed.

namespace fewrun {

struct Assessment {
  double score = 0;
  double arcsine_sd = 0;  ///< Before IntervalScale's multiplier.
  /// 0 if the tasks seen are as informative as random ones, and 1 if they are as informative as
  /// adaptively chosen ones. IntervalScale has a multiplier for each case.
  double selectivity = 0;
  bool unlike_references = false;
  bool above_references = false;
  bool below_references = false;
};

Assessment assess(const ScorePosterior& posterior, const CurveModel& model);

}  // namespace fewrun
