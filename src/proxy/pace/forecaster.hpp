#pragma once

#include <Eigen/Core>
#include <span>
#include <vector>

#include "proxy/pace/fold_selection.hpp"

// The forecast of a new system's score, and its interval.
//
// The forecast is the mean of the method's predictors, and each of those averages its read-outs. A
// read-out is weighted by the Laplace likelihood of its errors on the n systems held out in the
// inner folds, where MAE is their mean absolute value:
//
//     weight[k] ~ exp(-n * (MAE[k] - min MAE) / min MAE)
//     truth     = forecast + scale * Student's t with n degrees of freedom
//     scale     = RMSE * sqrt(1 + (forecast - mean(y))^2 / sum((y - mean(y))^2))
//
// y is the training systems' target scores. The RMSE is cross-validated, with each fold's rule and
// weights taken from the other folds; `forecast_with_errors` puts a floor under it.
//
// The interval assumes that a new system differs from the training systems no more than each inner
// fold does from the rest. It misleads for one that was trained on the instances, or that gains on
// the target in a way that no source measures.

namespace fewrun::pace {

/// One training system, forecast with its inner fold held out.
struct CrossValidationError {
  int system = 0;
  double error = 0;          ///< Forecast minus truth.
  double error_of_mean = 0;  ///< The same for the mean of the other folds' systems.
};

/// Forecasts for new systems that ran one given set of instances.
class Forecaster {
 public:
  /// Uses the best `count` of `available`, which is ascending. `training` must outlive it.
  /// `fold_rules` are those of a `Tuning`, whose rule the selector has.
  Forecaster(const Training& training, const Selector& selector, std::span<const Rule> fold_rules,
             std::span<const int> available, int count);

  [[nodiscard]] const Choice& choice() const { return ensemble_.choice(); }
  [[nodiscard]] bool converged() const { return ensemble_.converged(); }
  [[nodiscard]] const std::vector<CrossValidationError>& errors() const { return errors_; }

  /// `scores` is indexed by instance, and must have a score for each instance of `choice()`.
  [[nodiscard]] Forecast forecast(const Scores& scores) const;
  /// The forecast, with its scale, for a system at the training systems' mean score.
  [[nodiscard]] Forecast typical_forecast() const;

  /// For each row of `scores`, by training system, the pairwise model's margin and probability that
  /// the new system is better. Its setting and scaling are tuned on the inner folds.
  struct Preferences {
    Eigen::MatrixXd margins;
    Eigen::MatrixXd probabilities;
  };
  [[nodiscard]] Preferences preferences(const Eigen::MatrixXd& scores) const;

 private:
  /// The read-outs of the training systems, each with its inner fold held out.
  struct HeldOutReadouts {
    std::vector<int> systems;
    std::vector<int> folds;
    std::vector<Ensemble::Readouts> readouts;
  };
  /// Over every inner fold, with this rule in place of the selector's.
  [[nodiscard]] HeldOutReadouts cross_validate(Rule rule) const;
  [[nodiscard]] Ensemble::Readouts readout_weights(const HeldOutReadouts& held_out,
                                                   int left_out_fold) const;
  void record_errors(const HeldOutReadouts& held_out, int fold);

  const Training* training_;
  Selector selector_;
  FoldSelection fold_selection_;
  Ensemble ensemble_;
  Ensemble::Readouts weights_;
  std::vector<CrossValidationError> errors_;
};

}  // namespace fewrun::pace
