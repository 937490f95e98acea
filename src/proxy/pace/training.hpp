#pragma once

#include <Eigen/Core>
#include <span>
#include <vector>

#include "fewrun/proxy.hpp"
#include "fewrun/proxy_calibration.hpp"
#include "proxy/pace/selection.hpp"

namespace fewrun::pace {

struct InnerFold {
  Pool pool;                     ///< Of the other training systems.
  std::vector<Cohort> held_out;  ///< Each is predicted from instances that it ran.
};

/// The training systems, whole and with each inner fold held out. The data must outlive it.
struct Training {
  /// `groups` splits the training systems into the inner folds; there are at least two.
  Training(const Data& data, const std::vector<std::vector<int>>& groups);

  Pool pool;
  std::vector<InnerFold> folds;
};

/// Picks the rule whose read-outs have the least mean error on the inner folds. With a dozen
/// systems the single best of all 12,100 settings is mostly luck, and a mean over read-outs less
/// so.
Tuning tune(const Training& training, int budget);

/// The cohort's systems by settings: the read-outs under each of `all_rules()` in turn.
Eigen::MatrixXd predict_by_all_settings(const Pool& pool, const Cohort& cohort, int budget);

/// The first index whose value is least, rounding error apart.
int first_least(const Eigen::VectorXd& values);

}  // namespace fewrun::pace
