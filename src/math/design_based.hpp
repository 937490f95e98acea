#pragma once

#include <span>
#include <vector>

#include "core/random.hpp"
#include "math/sampling.hpp"

// Design-based estimates, whose validity comes from the random draw of tasks and not from a model.
//
// The N tasks are drawn one by one without replacement. Before draw i (from 0), any model may
// predict every task not yet run. With q the drawn task's probability, y its outcome and p its
// prediction, the augmented inverse-probability-weighted term
//
//   X_i = (sum of scores so far + sum of predictions for the rest + (y - p) / q) / N
//
// has the full score as its expectation, given the earlier draws. Good predictions only lower its
// variance. With n terms, and l_i = (N - i) / N the share of tasks left,
//
//   estimate = sum c_i X_i,  with c_i proportional to 1 / ((N - i) (N - i - 1)) and sum c_i = 1
//   s^2      = (1 + sum ((X_i - estimate) / l_i)^2) / n
//   variance = s^2 sum (c_i l_i)^2
//
// The 1 in s^2 is a pseudo-observation of a large residual, which protects small samples. The
// estimates are invalid if the tasks were not drawn with the stated probabilities, or if a
// prediction used the outcome of its own draw or a later one.

namespace fewrun {

struct Draw {
  int task = 0;
  double probability = 0;  ///< The chance of this draw, among the tasks then left.
};

/// Orders all tasks by drawing them without replacement, with chances in proportion to `weights`.
std::vector<Draw> draw_sequence(std::span<const double> weights, Random random);

/// One draw's term X_i, with its least and greatest possible values over all tasks and outcomes.
struct DrawTerm {
  double value = 0;
  double least = 0;
  double most = 1;
  double predicted = 0;  ///< The model's own estimate before the draw.
};

struct DesignEstimate {
  double score = 0.5;
  Interval interval;
};

struct DesignOptions {
  int tasks = 0;
  double level = 0.9;
  bool repeated_trials = false;  ///< Adds s^2 / N for the noise of one trial of every task.
};

/// A Student's t interval, for a number of draws fixed in advance. Its level rests on the central
/// limit theorem, so it is approximate.
DesignEstimate fixed_size_estimate(std::span<const DrawTerm> terms, const DesignOptions& options);

/// A betting confidence sequence (Waudby-Smith and Ramdas), valid at all sample sizes at once and
/// so under any stopping rule. A score m is ruled out from below once the wealth, the product of 1
/// + stake_i (X_i - m), reaches 2 / (1 - level); the upper end is the mirror image. The allowance
/// for `repeated_trials` is a normal approximation, added in quadrature.
DesignEstimate anytime_estimate(std::span<const DrawTerm> terms, const DesignOptions& options);

}  // namespace fewrun
