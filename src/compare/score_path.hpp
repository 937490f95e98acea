#pragma once

#include <Eigen/Core>
#include <span>

#include "core/random.hpp"

// The joint posterior of the scores of versions in a row. All is on the arcsine scale.
//
// Version k has an underlying score m_k, and its runs measure the score T_k of one pass:
//
//   m_k = m_(k-1) + Normal(0, drift^2), or now and then a jump, Normal(0, jump^2)
//   T_k = m_k + Normal(0, (1 - carry) luck_k^2)
//   x_k = T_k + error_k (sqrt(carry) c + sqrt(1 - carry) Normal(0, 1))
//
// Versions tend to pass and fail the same tasks, so a part of their errors is common, through the
// one standard normal c. No number of neighbours averages that part away.
//
// The versions may also be unrelated, each drawn afresh like the first.
//
// The drift and the carry are not known. Each takes a few values, as does c, and the series weighs
// them by its evidence. So a steady series borrows much from its neighbours, and a jumpy one
// little. Given those three, m is a hidden Markov chain on a grid, which is filtered forwards and
// sampled backwards.

namespace fewrun {

/// What one version's own runs say, without any prior.
struct Measurement {
  double value = 0;  ///< x.
  double error = 0;  ///< It is 0 after a full pass.
  double luck = 0;   ///< The spread of one pass, if every task's outcome were drawn afresh.
};

/// Draw by version.
struct ScorePaths {
  Eigen::ArrayXXd underlying;  ///< m.
  Eigen::ArrayXXd scores;      ///< T.
};

/// `first` is the prior of the first version's score, as a value and an error.
ScorePaths draw_score_paths(std::span<const Measurement> series, const Measurement& first,
                            Random random);

}  // namespace fewrun
