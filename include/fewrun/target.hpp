#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fewrun/runs.hpp"

// The target is the system being evaluated: what is known of it beforehand, how its tasks are
// chosen, and what is estimated of it.

namespace fewrun {

enum class Selection {
  best,        ///< The method's own choice; for `auto`, what most shrinks the score's variance.
  fisher,      ///< The highest expected Fisher information.
  stratified,  ///< At random within bands of difficulty.
  random,
};

std::string_view selection_name(Selection selection);
Selection parse_selection(std::string_view name);

/// A score on another benchmark that went into a prior.
struct PriorSource {
  std::string benchmark;
  double score = 0;
  /// The systems whose mean score that is; empty if the user gave it.
  std::vector<std::string> systems;
  /// The calibration's references that are on both benchmarks, and so relate the two.
  std::vector<std::string> references;
  double weight = 0;  ///< Its share in the prior's mean.
};

/// A forecast of the score from outside the benchmark's own runs.
struct ScorePrior {
  double mean = 0.5;
  double sd = 1;  ///< The standard deviation of its errors on systems that it was not fitted to.
  std::vector<PriorSource> sources;  ///< The weightiest first. They only explain the two above.
};

/// What is known of the target before any run. Empty means unknown.
struct TargetInfo {
  std::string model;
  std::string harness;
  std::string date;
  std::string like;  ///< A reference of which the target is a later version.
  std::optional<ScorePrior> prior;
  /// The runs of an earlier version of the target, on any of the tasks. They need the default
  /// method.
  std::vector<Run> like_runs;
  /// A rerun of a task always gives the same score, so a finished pass leaves no doubt.
  bool deterministic = false;

  [[nodiscard]] bool has_hints() const {
    return prior ||
           !(model.empty() && harness.empty() && date.empty() && like.empty() && like_runs.empty());
  }
};

/// Its interval holds both the score of a finished pass and the mean over reruns.
struct Estimate {
  double score = 0;
  double low = 0;
  double high = 1;
  double level = 0;
  std::vector<std::string> warnings;

  [[nodiscard]] double half_width() const { return (high - low) / 2; }
};

/// How far one finished pass may lie from the target's mean over reruns.
struct RerunNoise {
  enum class Source {
    usual,       ///< What public benchmarks with repeated trials show.
    references,  ///< Their repeated trials.
    own_trials,  ///< The target's, together with one of the two above.
    stated,      ///< `TargetInfo::deterministic`.
  };

  double sd = 0;
  Source source = Source::usual;
};

/// One draw of a guarantee, with all that its term of the estimate takes but the outcomes.
struct GuaranteedDraw {
  std::string task;
  double probability = 0;    ///< Of this draw, among the tasks then left.
  double expected = 0;       ///< The model's prediction of its score, from the earlier draws.
  double expected_left = 0;  ///< The sum of those predictions over the tasks then left.
};

/// What a reader needs to check a guaranteed estimate against the results.
struct GuaranteeRecord {
  bool stopped_early = false;
  Estimate sampled;  ///< From the draws alone, before the allowance for reruns.
  std::vector<GuaranteedDraw> draws;
};

/// The score on one group of the benchmark's tasks.
struct GroupEstimate {
  std::string name;
  int tasks = 0;
  int tasks_run = 0;
  Estimate estimate;
};

/// The shares of the tasks that would pass in k fresh trials of each.
struct PassRates {
  int k = 1;
  Estimate any;  ///< pass@k: in at least one.
  Estimate all;  ///< pass^k: in every one.
};

/// A point on a two-dimensional map of systems. Systems with similar strengths and weaknesses lie
/// close together.
using MapPoint = std::array<double, 2>;

}  // namespace fewrun
