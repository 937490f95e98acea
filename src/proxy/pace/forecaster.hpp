#pragma once

#include <Eigen/Core>
#include <span>
#include <vector>

#include "proxy/pace/fold_selection.hpp"
#include "proxy/pace/predictor.hpp"

namespace fewrun::pace {

/// One training system, forecast with its inner fold held out.
struct HeldOutError {
  int system = 0;
  double error = 0;          ///< Forecast less truth.
  double error_of_mean = 0;  ///< The same for the mean of the other folds' systems.
};

/// Forecasts for new systems that ran one given set of instances.
///
/// The intervals assume that a new system is no stranger to the training systems than each inner
/// fold is to the rest. They mislead for one that was trained on the instances, or that gains on
/// the target in a way that no source measures.
class Forecaster {
 public:
  /// Uses the best `count` of `available`, which is ascending. `training` must outlive it.
  Forecaster(const Training& training, const Tuning& tuning, std::span<const int> available,
             int count);

  [[nodiscard]] const Choice& choice() const { return predictor_.choice(); }
  [[nodiscard]] const std::vector<HeldOutError>& errors() const { return errors_; }

  /// The mean of the read-outs, each weighted by its likelihood on the inner folds.
  [[nodiscard]] Forecast forecast(const Scores& scores) const;
  /// The interval of a system in the midst of the training systems.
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
  struct Replay {
    std::vector<int> systems;
    std::vector<int> folds;
    std::vector<Eigen::RowVectorXd> readouts;
  };
  [[nodiscard]] Replay replay(Rule rule) const;
  [[nodiscard]] Eigen::RowVectorXd readout_weights(const Replay& replay, int left_out_fold) const;
  void record_errors(const Replay& replay, int fold);

  const Training* training_;
  Rule rule_;
  Rehearsal rehearsal_;
  Predictor predictor_;
  Eigen::RowVectorXd weights_;
  std::vector<HeldOutError> errors_;
};

}  // namespace fewrun::pace
