#pragma once

#include <Eigen/Core>
#include <span>
#include <vector>

#include "fewrun/proxy.hpp"
#include "fewrun/proxy_calibration.hpp"
#include "proxy/pace/methods.hpp"

// Tuning the selection rule by cross-validation over inner folds of the training systems:
//
//     rule = argmin of the sum, over held-out systems and all read-outs, of |prediction - truth|
//
// Each fold chooses its instances and fits its lines afresh. The loss sums over the read-outs
// because, with a dozen systems, the single best of all 12,100 pairs of rule and read-out is mostly
// luck. The winning rule's own loss is still optimistic, so errors are measured under
// `Tuning::fold_rules` instead.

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

/// Picks the rule from all folds, and for each fold the rule that the other folds would pick.
/// A method without PACE has no use for a rule, and gets the default one.
Tuning tune(const Training& training, const ProxyMethod& method, int budget);

/// The predictions, with a row for each of the cohort's systems. The columns are the read-outs
/// under each of `all_rules()` in turn.
Eigen::MatrixXd predict_by_all_settings(const Pool& pool, const Cohort& cohort, int budget);

/// The first index whose value is the minimum, to within rounding error.
int first_argmin(const Eigen::VectorXd& values);

/// A forecast that takes its scale from these held-out errors: their root mean square, with one
/// degree of freedom each. With fewer than three, it uses the spread of the pool's target scores
/// instead.
Forecast forecast_with_errors(double score, std::span<const double> errors, const Pool& pool);

}  // namespace fewrun::pace
