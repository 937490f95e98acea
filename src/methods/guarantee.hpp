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

namespace fewrun {

/// The randomised plan behind `--guarantee`. It depends on the calibration and the seed alone, so
/// anyone who has those two can check the draws and their probabilities.
class GuaranteePlan {
 public:
  GuaranteePlan(const Calibration& calibration, std::uint64_t seed);

  [[nodiscard]] std::span<const Draw> draws() const { return draws_; }

  struct Evidence {
    const TaskScores* scores = nullptr;
    /// By task: it was started or given up, whether or not it has a score.
    std::vector<bool> tried;
    std::span<const int> pending;
    bool stops_early = false;
  };

  /// `predictor` has seen nothing yet; it only lowers the variance. Throws where the tasks tried
  /// are plainly not this plan's.
  [[nodiscard]] Estimate estimate(const Estimator& predictor, const Evidence& evidence,
                                  double level) const;

 private:
  [[nodiscard]] int filled_draws(const std::function<bool(int task)>& is_filled,
                                 std::span<const int> pending) const;
  void check_tried_tasks(const std::vector<bool>& tried) const;
  [[nodiscard]] std::vector<DrawTerm> terms(const Estimator& predictor, const Evidence& evidence,
                                            int count, double missing_score) const;

  const Calibration* calibration_;
  std::uint64_t seed_;
  std::vector<double> weights_;
  std::vector<Draw> draws_;
};

}  // namespace fewrun
