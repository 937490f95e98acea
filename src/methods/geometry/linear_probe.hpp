#pragma once

#include <Eigen/Core>
#include <optional>
#include <span>

namespace fewrun {

struct ProbeScore {
  double accuracy = 0;  ///< The mean over classes of the share recognised; chance is 1 / `classes`.
  int classes = 0;
};

/// How well class-balanced ridge regression tells each column's label, over five folds that keep
/// each group whole. Labels and groups count from 0, and a negative label leaves its column out.
/// Unset with fewer than two classes or groups.
std::optional<ProbeScore> linear_probe(const Eigen::MatrixXf& vectors, std::span<const int> labels,
                                       std::span<const int> groups);

}  // namespace fewrun
