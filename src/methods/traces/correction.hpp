#pragma once

#include <optional>

#include "methods/geometry/score_reader.hpp"
#include "methods/traces/held_out_samples.hpp"
#include "methods/traces/trace_input.hpp"

// Corrects an estimate from outcomes with one kind of trace vector. Let r be the mean centred score
// that a ScoreReader predicts from the target's traces, and b the outcome estimate less the
// references' mean score. Then
//
//   score = outcome estimate + gain * variance_share * (r - b / 2).
//
// The predictions are shrunken, to about half of the true centred scores, so r - b / 2 is the
// innovation: what the traces say that the outcomes did not. `variance_share` is the outcome
// estimate's variance over the usual one at that number of tasks, at most 1, so that an estimate
// made surer by a prior moves less. `gain` is cross-validated at several numbers of tasks, and
// shrunk towards 0 by its standard error. Tasks that the outcome model chose leave less to correct,
// and have their own gain, which is never larger.
//
// The correction assumes that traces relate to scores for the target as they do for the references.
// It is skipped if the traces' novelty exceeds a limit, but can mislead for an unusual target
// within that limit. For that reason the interval moves with the score and is not narrowed.

namespace fewrun {

struct TargetTraces {
  TracePrediction mean;  ///< The mean over the target's traces.
  int count = 0;
  double half_width = 0;  ///< Of the outcome estimate's 90% interval.
  bool chosen = false;    ///< The outcome model seems to have chosen the tasks.
};

struct TraceCorrection {
  TraceInput input;
  ScoreReader reader;
  double mean_score = 0;
  BySize gain;
  BySize gain_when_chosen;
  BySize usual_variance;  ///< The mean squared half-width of the 90% interval.
  BySize error_ratio;     ///< Held-out mean absolute error, with the correction over without.
  BySize novelty_limit;   ///< Traces with a higher mean novelty are ignored.

  [[nodiscard]] Estimate apply(Estimate outcomes, const TargetTraces& target) const;

  [[nodiscard]] Json save() const;
  static TraceCorrection load(const Json& saved);
};

/// `base_models` are fitted to the training systems of `folds`. The result is unset unless the
/// correction cuts the held-out error by at least 2% at some number of tasks.
std::optional<TraceCorrection> fit_correction(const References& references, const TraceView& view,
                                              const std::vector<Fold>& folds,
                                              const FoldModels& base_models, std::uint64_t seed);

}  // namespace fewrun
