#pragma once

#include <Eigen/Core>
#include <vector>

#include "model/constants.hpp"

// What the relations have in common: the prior on how far apart scores lie, and the form of their
// answer.

namespace fewrun {

struct StepPrior {
  double step = 0;  ///< The sd of the gap between two scores, on the arcsine scale.
  double log_weight = 0;

  /// Whether each score is drawn afresh from the references' prior.
  [[nodiscard]] bool is_unrelated() const { return step == study_constants.unrelated_step; }
};

/// The steps to try. Their weights sum to 1, and are highest near `usual_step`.
std::vector<StepPrior> step_priors(double usual_step, Eigen::Index systems);

/// Draw by system, on the arcsine scale.
struct ScoreDraws {
  static constexpr int count = 2048;

  Eigen::ArrayXXf means;   ///< Over reruns.
  Eigen::ArrayXXf passes;  ///< The finished passes.
  /// Among candidates, `means` is a normal about these, with these sds, given all that the systems
  /// share; in a sweep, given the spreads. They are empty for a series.
  Eigen::ArrayXXf centres;
  Eigen::ArrayXXf sds;
};

/// Shares the draws by these log weights. Returns each one's first draw, and then their number.
std::vector<int> first_draws(const Eigen::VectorXf& log_weights);

}  // namespace fewrun
