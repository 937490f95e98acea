#pragma once

#include <Eigen/Core>
#include <vector>

#include "model/system/own_fit.hpp"

// What the runs of several systems say of their scores, before any prior relates the scores.
//
// Systems that are alike stray from the curves in like ways. So one's runs tell where another's
// estimate is off, and their errors go together. The model of model.hpp is taken as linear around
// each system's own estimate, with its ability left free:
//
//   y_st = p_st + slope_st F_t . (u + d_s) + load_st c_t + e_st
//
// The weights u and the task effects c are shared, and d and e are the system's own. Eliminating d
// leaves one normal message on (u, c) from each system, so the work is linear in the systems, and
// nothing is iterated. Each score then moves from the system's own estimate by as much as the
// linear one does.
//
// Only tasks that several systems ran have an effect c of their own, up to a limit. The others
// count through the sums of their effects.

namespace fewrun {

/// Under one kinship, on the arcsine scale, and with one standard normal e for all systems:
///
///   value = finished pass + common_sd * e + Normal(0, own_sd^2)
///   finished pass = mean over reruns + Normal(0, luck_sd^2)
struct MeasuredScores {
  Kinship kinship;
  double log_weight = 0;  ///< Of the kinship, given how well the outcomes agree task by task.
  Eigen::ArrayXd values;
  Eigen::ArrayXd common_sds;
  Eigen::ArrayXd own_sds;
  Eigen::ArrayXd luck_sds;
  /// -1 where every run failed, and any lower score fits as well; 1 where all passed; else 0.
  Eigen::ArrayXi open_sides;
  /// `values` as scores, with nothing of a prior left. Those near 0 or 1 are then unbiased, and so
  /// may lie a little beyond. It is NaN for a system with no runs.
  Eigen::ArrayXd plain_scores;
};

/// One for each kinship that the runs leave plausible. `prior` is the one on a score that the own
/// fits had, and is taken out of them.
std::vector<MeasuredScores> measure_scores(OwnFits systems, const NormalForecast& prior);

}  // namespace fewrun
