#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "math/folds.hpp"
#include "methods/method.hpp"

// Weights and interval widths come from rehearsals: references play the target, for models fitted
// without them and their relatives.

namespace fewrun {

/// A number that depends on how many tasks were run.
struct BySize {
  std::vector<int> sizes;  ///< Ascending, and not empty.
  std::vector<double> values;

  /// Linear in log(1 + size) between the sizes, and constant beyond them.
  [[nodiscard]] double at(int size) const;

  [[nodiscard]] Json save() const;
  static BySize load(const Json& saved);
};

/// Intervals from the errors on held-out references: Student's t times their root mean square.
struct HeldOutSpread {
  BySize error{{0}, {1}};  ///< The default claims nothing.
  int degrees_of_freedom = 1;

  [[nodiscard]] Estimate around(double score, int size, double level) const;

  [[nodiscard]] Json save() const;
  static HeldOutSpread load(const Json& saved);
};

/// The one of 0, 0.01, ... 1 for which `errors` less that share of `steps` are least in absolute
/// sum.
double best_share(const Eigen::ArrayXd& steps, const Eigen::ArrayXd& errors);

/// One held-out reference on a few of its tasks.
struct Take {
  int fold = 0;
  int system = 0;
  std::vector<int> tasks;
};

struct RehearsalPlan {
  std::vector<Fold> folds;
  std::vector<int> sizes;  ///< Ascending; those that few references reach are dropped.
  int takes_per_size = 0;  ///< Roughly; every held-out reference has at least one.
  std::vector<int> tasks;  ///< To draw from, ascending; empty for all.
  std::uint64_t seed = 0;
};

using FoldModels = std::vector<std::unique_ptr<Model>>;

FoldModels fit_folds(const References& references, std::span<const Fold> folds,
                     const std::function<std::unique_ptr<Model>(const References&)>& fit);

/// Random draws from the tasks that each reference has a trace of. The references and the view must
/// outlive it.
class Rehearsal {
 public:
  Rehearsal(const References& references, const TraceView& view, RehearsalPlan plan);

  [[nodiscard]] const std::vector<Fold>& folds() const { return plan_.folds; }
  [[nodiscard]] const std::vector<Take>& takes() const { return takes_; }
  [[nodiscard]] double truth(int system) const { return truths_[system]; }
  /// Systems that share a model are one group: their errors are not independent.
  [[nodiscard]] int group(int system) const { return groups_[system]; }

  /// The same, but with one take of each size for each held-out reference, on the tasks that its
  /// fold's model chooses as `Selection::best`.
  [[nodiscard]] Rehearsal with_chosen_tasks(const FoldModels& models) const;

  /// The estimate for each take, at the level 0.9.
  [[nodiscard]] std::vector<Estimate> perform(const FoldModels& models) const;

  /// The indices of the takes of each size, for `sizes()`.
  [[nodiscard]] std::vector<int> takes_of_size(int size) const;
  [[nodiscard]] const std::vector<int>& sizes() const { return plan_.sizes; }

  [[nodiscard]] HeldOutSpread spread(std::span<const Estimate> estimates) const;

 private:
  [[nodiscard]] std::vector<Take> empty_takes() const;
  void draw_takes();
  [[nodiscard]] std::vector<Take> chosen_takes(const Model& model, Take take) const;
  [[nodiscard]] Observation observation(int system, int task) const;

  const References* references_;
  const TraceView* view_;
  RehearsalPlan plan_;
  std::vector<double> truths_;
  std::vector<int> groups_;
  std::vector<std::vector<int>> traced_tasks_;  ///< By system.
  std::vector<Take> takes_;
};

}  // namespace fewrun
