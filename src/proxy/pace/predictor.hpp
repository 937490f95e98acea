#pragma once

#include <Eigen/Core>
#include <vector>

#include "proxy/pace/embedding.hpp"
#include "proxy/pace/selection.hpp"

namespace fewrun::pace {

/// A read-out is one way to turn the chosen instances into a score: the local side's weight in the
/// blend, 0 to 10 tenths, with a local rank of 1 to `max_rank`.
inline constexpr int readout_count = 11 * max_rank;

/// The local side's weight in a blend. A side with no instances gets none.
double local_weight(const Choice& choice, int tenths);

/// The score model. Each side weights its coordinates by their rank correlation with the bootstrap
/// labels, and fits a line from that sum to the target.
class Predictor {
 public:
  /// `neighbour`, if given, is of the same pool, and lends its local side where that is the same.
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
