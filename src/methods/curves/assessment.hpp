#pragma once

#include "methods/curves/score_posterior.hpp"

namespace fewrun {

/// A posterior's estimate, with its doubt widened for each sign that the model may not hold.
struct Assessment {
  double score = 0;
  double angle_sd = 0;  ///< On the arcsine scale, before calibration.
  /// 0 where the tasks seen are as informative as random ones, 1 where they are about the best. The
  /// best are partly so by the references' luck, so their interval needs another scale.
  double selectivity = 0;
  bool unlike_references = false;
  bool above_references = false;
  bool below_references = false;
};

Assessment assess(const ScorePosterior& posterior, const CurveModel& model);

}  // namespace fewrun
