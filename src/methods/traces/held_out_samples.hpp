#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "math/folds.hpp"
#include "methods/method.hpp"

// The trace methods take their weights and interval widths from cross-validation: each reference is
// replayed, on samples of its traced tasks, against a model fitted without it and its relatives.

namespace fewrun {

/// A table of a value against the number of tasks run (the size).
struct BySize {
  std::vector<int> sizes;  ///< Ascending, and not empty.
  std::vector<double> values;

  /// Interpolates linearly in log(1 + size). The value is constant beyond the ends of the table.
  [[nodiscard]] double at(int size) const;

  [[nodiscard]] Json save() const;
  static BySize load(const Json& saved);
};

/// Gives the interval score ± t * RMSE, from the root mean squared error on held-out references at
/// that number of tasks. The width is the same for every target, however unusual.
struct HeldOutSpread {
  BySize error{{0}, {1}};  ///< The RMSE. The default gives an uninformative interval.
  int degrees_of_freedom = 1;

  [[nodiscard]] Estimate around(double score, int size, double level) const;

  [[nodiscard]] Json save() const;
  static HeldOutSpread load(const Json& saved);
};

/// The w among 0, 0.01, ..., 1 that minimises the sum of |errors - w * steps|.
double best_share(const Eigen::ArrayXd& steps, const Eigen::ArrayXd& errors);

/// The estimate of one held-out reference from a sample of its tasks.
struct HeldOutSample {
  int fold = 0;
  int system = 0;
  std::vector<int> tasks;
  Estimate estimate;  ///< At the level 0.9.
  double truth = 0;
  /// Systems that share a model are one group, since their errors are not independent.
  int group = 0;
};

struct SamplingPlan {
  std::vector<Fold> folds;
  /// Ascending numbers of tasks. A size is dropped if under half of the traced systems reach it.
  std::vector<int> sizes;
  int samples_per_size = 0;  ///< A rough total; each held-out reference gives at least one.
  std::uint64_t seed = 0;
};

/// One model for each fold, fitted to that fold's training systems.
using FoldModels = std::vector<std::unique_ptr<Model>>;

FoldModels fit_folds(const References& references, std::span<const Fold> folds,
                     const std::function<std::unique_ptr<Model>(const References&)>& fit);

/// Replays references on the tasks that they have a trace of in `view`. The references and the view
/// must outlive it.
class TraceValidation {
 public:
  TraceValidation(const References& references, const TraceView& view, SamplingPlan plan);

  [[nodiscard]] const std::vector<Fold>& folds() const { return plan_.folds; }
  [[nodiscard]] const std::vector<int>& sizes() const { return plan_.sizes; }

  /// Every call draws the same samples in the same order, so two methods' results pair up.
  [[nodiscard]] std::vector<HeldOutSample> on_random_tasks(const FoldModels& models) const;
  /// Takes one sample of each size for each reference, on the tasks that its fold's model chooses.
  [[nodiscard]] std::vector<HeldOutSample> on_chosen_tasks(const FoldModels& models) const;

  [[nodiscard]] HeldOutSpread spread(std::span<const HeldOutSample> samples) const;

 private:
  [[nodiscard]] std::vector<HeldOutSample> replay_all(const FoldModels& models, bool chosen) const;

  const References* references_;
  const TraceView* view_;
  SamplingPlan plan_;
  std::vector<std::vector<int>> traced_tasks_;  ///< By system.
  std::vector<HeldOutSample> targets_;  ///< A blank sample for each traced system of each fold.
};

}  // namespace fewrun
