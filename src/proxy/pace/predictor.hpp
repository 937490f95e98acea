#pragma once

#include <Eigen/Core>
#include <vector>

#include "proxy/pace/embedding.hpp"
#include "proxy/pace/selection.hpp"

// The score model. Each side embeds a system as coordinates z (see embedding.hpp), and predicts
//
//     score = a + b * sum over k <= rank of w[k] * z[k]
//
// w[k] is proportional to the Spearman correlation of coordinate k with the bootstrap target
// scores, and a and b are fitted by least squares on the training systems. A read-out blends the
// two sides:
//
//     clamp(weight * local score + (1 - weight) * global score, 0, 1)
//
// The model is linear in the score, not its logit, and so extrapolates poorly beyond the training
// systems. It is fitted to the systems that chose the instances, so its training error is too
// small.

namespace fewrun::pace {

/// There is one read-out for each local weight, from 0 to 10 tenths, and each local rank, from 1 to
/// `max_rank`. Its index is tenths * max_rank + rank - 1.
inline constexpr int readout_count = 11 * max_rank;

/// The local side's weight in a blend. A side with no instances gets none.
double local_weight(const Choice& choice, int tenths);

/// The score model, fitted to one pool and one choice of instances.
class Predictor {
 public:
  /// `neighbour` is an optional predictor on the same pool. If it has the same local instances, its
  /// local fit is copied to save time.
  Predictor(const Pool& pool, Choice choice, int global_rank, const Predictor* neighbour = nullptr);

  /// The score by every read-out, within [0, 1]. Each chosen instance must have a score.
  [[nodiscard]] Eigen::RowVectorXd readouts(const Scores& scores) const;
  [[nodiscard]] const Choice& choice() const { return choice_; }

 private:
  /// One line for each rank from 1 to `max_rank`.
  struct Lines {
    Eigen::MatrixXd slopes;  ///< Instances by ranks.
    Eigen::RowVectorXd intercepts;
  };
  static Lines fit_lines(const Pool& pool, const Embedding& embedding);

  Choice choice_;
  Lines local_;
  Lines global_;
};

}  // namespace fewrun::pace
