#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "fewrun/runs.hpp"

namespace fewrun {

/// How cross-validation groups the systems. Each group is held out in turn.
enum class Holdout {
  system,
  model,
  family,
  harness,
  newest,    ///< The latest quarter by date, in one fold.
  folds,     ///< Five random folds of systems.
  rolling,   ///< Each date in turn, from the systems dated earlier.
  stronger,  ///< The best 30% by score, from the worst half.
};

std::string_view holdout_name(Holdout holdout);
Holdout parse_holdout(std::string_view name);

/// Returns `family` if there are at least three families and none holds over two thirds of the
/// systems; else `model` if the models pass the same test; else `system`.
Holdout strictest_holdout(std::span<const SystemInfo> systems);

/// One estimate of a held-out system, beside its true score.
struct Prediction {
  int system = 0;
  int draw = 0;  ///< Ranks are compared among the predictions of one draw.
  double truth = 0;
  double score = 0;
  double low = 0;
  double high = 1;
};

/// Whether an interval holds the truth, to the precision in which scores are stored.
bool covers(double low, double high, double truth);

/// Each `_se` is a bootstrap standard error over systems.
struct Accuracy {
  double mae = 0;
  double mae_se = 0;
  double bias = 0;
  double coverage = 0;
  double coverage_se = 0;
  double width = 0;  ///< The mean of `high - low`.
  double width_se = 0;
  double kendall = 0;
  double spearman = 0;
  /// Of the pairs of systems whose true scores are at least 5 points apart, the share that the
  /// estimates put in the right order. Unset if there is no such pair.
  std::optional<double> pairwise;
};

}  // namespace fewrun
