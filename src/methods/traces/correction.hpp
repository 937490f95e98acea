#pragma once

#include <optional>

#include "methods/geometry/score_reader.hpp"
#include "methods/traces/held_out_samples.hpp"
#include "methods/traces/trace_input.hpp"

// How one kind of trace vector corrects an estimate from outcomes. With r the mean lead read from
// the target's traces, and b the lead that outcomes give it over the references' mean,
//
//   score = outcome estimate + gain * doubt * (r - b / 2).
//
// Readings are shrunken, and follow true leads at about half their size, so the bracket is what the
// traces say that the outcomes did not. `doubt` is the outcome estimate's variance as a share of
// the usual at that number of tasks, at most 1: more outcomes or a prior leave less to correct.
// `gain` is fitted to held-out references at each number of tasks, and shrunk towards 0 by its
// standard error. Tasks that the outcome model chose leave less to correct, and have a gain of
// their own.
//
// The interval moves with the score and keeps its width. Traces help least for a system unlike all
// references, which is where a narrower interval would fail.

namespace fewrun {

struct TargetTraces {
  Reading mean;
  int count = 0;
  double half_width = 0;  ///< Of the estimate from outcomes, at the level 0.9.
  bool chosen = false;    ///< The outcome model seems to have chosen the tasks.
};

struct TraceCorrection {
  TraceInput input;
  ScoreReader reader;
  double mean_score = 0;
  BySize gain;
  BySize gain_when_chosen;
  BySize usual_variance;  ///< In squared half-widths at the level 0.9.
  BySize error_ratio;     ///< Held-out mean absolute error, with the correction over without.
  BySize novelty_limit;   ///< Beyond it, traces are unlike any that the gain was measured on.

  [[nodiscard]] Estimate apply(Estimate outcomes, const TargetTraces& target) const;

  [[nodiscard]] Json save() const;
  static TraceCorrection load(const Json& saved);
};

/// `base_models` are fitted to the training systems of `folds`. Unset where the traces did not
/// help.
std::optional<TraceCorrection> fit_correction(const References& references, const TraceView& view,
                                              const std::vector<Fold>& folds,
                                              const FoldModels& base_models, std::uint64_t seed);

}  // namespace fewrun
