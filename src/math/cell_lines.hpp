#pragma once

#include <Eigen/Core>
#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "fewrun/runs.hpp"

namespace fewrun {

/// One row (a system) or one column (a task) of the sparse outcome matrix, stored as parallel
/// arrays for the vectorised kernels.
struct CellLine {
  std::vector<int> others;  ///< Ascending: a system's tasks, or a task's systems.
  std::vector<float> scores;
  std::vector<float> weights;

  /// Returns the entries of `values` at the indices `others`. They are copied into `buffer` only if
  /// the line lacks some cells.
  std::span<const float> gather(const Eigen::VectorXf& values, std::vector<float>& buffer) const;
};

/// The effective sample size of `trials` equally correlated trials of one task.
inline double trials_weight(double trials, double trial_correlation) {
  return trials / (1 + (trials - 1) * trial_correlation);
}

std::vector<CellLine> lines_by_system(const OutcomeMatrix& outcomes, double trial_correlation = 1);

/// Transposes `by_system`. Each cell's weight is multiplied by its system's, if those are given.
std::vector<CellLine> lines_by_task(std::span<const CellLine> by_system, int tasks,
                                    std::span<const float> system_weights = {});

/// Calls `work(first, end)` on ranges of the lines, each with enough cells to be worth a thread.
void for_line_ranges(std::span<const CellLine> lines, const std::function<void(int, int)>& work);

}  // namespace fewrun
