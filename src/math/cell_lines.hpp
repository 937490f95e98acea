#pragma once

#include <Eigen/Core>
#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "fewrun/runs.hpp"

namespace fewrun {

/// The cells of one system or of one task, laid out for the vectorised kernels.
struct CellLine {
  std::vector<int> others;  ///< Ascending: a system's tasks, or a task's systems.
  std::vector<float> scores;
  std::vector<float> weights;

  /// `values` at this line's cells, copied only if some are absent.
  std::span<const float> gather(const Eigen::VectorXf& values, std::vector<float>& buffer) const;
};

/// What `trials` trials of one task are worth, in independent observations.
inline double trials_weight(int trials, double trial_correlation) {
  return trials / (1 + (trials - 1) * trial_correlation);
}

std::vector<CellLine> lines_by_system(const OutcomeMatrix& outcomes, double trial_correlation = 1);

/// The same cells by task, their weights multiplied by their systems' (if any are given).
std::vector<CellLine> lines_by_task(std::span<const CellLine> by_system, int tasks,
                                    std::span<const float> system_weights = {});

/// Calls `work(first, end)` on ranges of the lines, each with enough cells to be worth a thread.
void for_line_ranges(std::span<const CellLine> lines, const std::function<void(int, int)>& work);

}  // namespace fewrun
