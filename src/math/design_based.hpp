#pragma once

#include <span>
#include <vector>

#include "core/random.hpp"
#include "math/sampling.hpp"

// Estimates that owe their validity to the random draw of tasks, not to a model.
//
// Tasks are drawn one by one without replacement. Before each draw, any model may predict every
// task not yet run. With q the drawn task's probability, y its outcome and p its prediction,
//
//     (scores so far + predictions for the rest + (y - p) / q) / number of tasks
//
// has the full score as its expectation, however poor the predictions. Good ones only lower its
// variance. These terms form a martingale, from which both intervals follow.

namespace fewrun {

struct Draw {
  int task = 0;
  double probability = 0;  ///< Of this task, among those left at its turn.
};

/// Every task, drawn without replacement in proportion to its weight.
std::vector<Draw> draw_sequence(std::span<const double> weights, Random random);

/// One draw's estimate of the score, with the least and most that any task and outcome could have
/// made it.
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
  bool repeated_trials = false;  ///< Also allow for the luck of a single trial of each task.
};

/// For a number of draws fixed in advance: a Student interval, with one imagined large surprise to
/// protect small samples. Its level is approximate.
DesignEstimate fixed_size_estimate(std::span<const DrawTerm> terms, const DesignOptions& options);

/// Valid at all sample sizes at once, and so under any stopping rule: the scores against which a
/// gambler has not multiplied their stake by 2 / (1 - level). After Waudby-Smith and Ramdas.
DesignEstimate anytime_estimate(std::span<const DrawTerm> terms, const DesignOptions& options);

}  // namespace fewrun
