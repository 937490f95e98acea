#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "fewrun/calibration.hpp"
#include "fewrun/session.hpp"
#include "math/design_based.hpp"
#include "methods/method.hpp"
#include "methods/task_scores.hpp"

// The plan and the estimate behind `--guarantee`. Tasks are drawn without replacement, with chances
// in proportion to
//
//   weight = 0.35 + sqrt(r (1 - r)),  where r is the task's pass rate among the references.
//
// A model predicts the remaining tasks before each draw, and math/design_based.hpp turns the draws
// into an estimate whose validity does not depend on that model. A task's outcome is the mean of
// its trials. A drawn task without a score counts once as a failure and once as a pass: the
// interval spans both results, and the estimate is their mean.
//
// The guarantee is void if the seed was picked or tasks were rerun because of their outcomes, or if
// the caller stopped on seeing the interval without setting `stops_early`.

namespace fewrun {

/// The plan depends only on the calibration and the seed, so anyone who has those two can check the
/// draws and their probabilities.
class GuaranteePlan {
 public:
  GuaranteePlan(const Calibration& calibration, std::uint64_t seed);

  [[nodiscard]] std::span<const Draw> draws() const { return draws_; }

  /// The draws in the plan's usable prefix that were tried, and those that were not.
  struct Agreement {
    long matching = 0;
    long skipped = 0;
  };
  [[nodiscard]] Agreement agreement(const std::vector<bool>& tried) const;

  struct Evidence {
    const TaskScores* scores = nullptr;
    /// Whether each task was started or given up, with or without a score.
    std::vector<bool> tried;
    std::span<const int> pending;
    bool stops_early = false;
  };

  /// `predictor` must have observed nothing. Throws if fewer than half of the tasks tried lie in
  /// the plan's usable prefix, which suggests another seed.
  [[nodiscard]] GuaranteeRecord estimate(const Estimator& predictor, const Evidence& evidence,
                                         double level) const;

 private:
  [[nodiscard]] int usable_prefix(const std::function<bool(int task)>& is_filled,
                                  std::span<const int> pending) const;
  void check_tried_tasks(const std::vector<bool>& tried) const;
  [[nodiscard]] std::vector<DrawTerm> terms(const Estimator& predictor, const Evidence& evidence,
                                            int count, double missing_score,
                                            std::vector<GuaranteedDraw>& shown) const;

  const Calibration* calibration_;
  std::uint64_t seed_;
  std::vector<double> weights_;
  std::vector<Draw> draws_;
};

}  // namespace fewrun
