#include "methods/curves/residual_factors.hpp"

#include <algorithm>
#include <cmath>

#include "core/random.hpp"
#include "math/linear_algebra.hpp"

namespace fewrun {
namespace {

/// A block has one column for each task or system. Its fixed height lets the sparse products
/// vectorise, and bounds the number of factors.
constexpr int block_height = 16;
using FactorBlock = Eigen::Matrix<float, block_height, Eigen::Dynamic>;
using FactorColumn = Eigen::Matrix<float, block_height, 1>;

FactorBlock project_on_systems(std::span<const CellLine> residuals, const FactorBlock& by_task) {
  FactorBlock by_system(block_height, std::ssize(residuals));
  for_line_ranges(residuals, [&](int first, int end) {
    for (int system = first; system < end; ++system) {
      const CellLine& line = residuals[system];
      FactorColumn sum = FactorColumn::Zero();
      for (std::size_t cell = 0; cell < line.others.size(); ++cell) {
        sum += line.scores[cell] * by_task.col(line.others[cell]);
      }
      by_system.col(system) = sum;
    }
  });
  return by_system;
}

FactorBlock project_on_tasks(std::span<const CellLine> residuals, const FactorBlock& by_system,
                             int tasks) {
  FactorBlock by_task = FactorBlock::Zero(block_height, tasks);
  for (int system = 0; system < std::ssize(residuals); ++system) {
    const CellLine& line = residuals[system];
    const FactorColumn own = by_system.col(system);
    for (std::size_t cell = 0; cell < line.others.size(); ++cell) {
      by_task.col(line.others[cell]) += line.scores[cell] * own;
    }
  }
  return by_task;
}

/// Replaces the rows by their orthonormal principal directions, and returns the singular values.
Eigen::ArrayXf principal_rows(FactorBlock& block) {
  const Eigen::MatrixXd rows = block.cast<double>();
  const auto [values, vectors] = symmetric_spectrum(rows * rows.transpose());
  const Eigen::ArrayXd lengths = values.array().max(0).sqrt();
  const Eigen::VectorXd scales = (lengths > 1e-4 * lengths[0] + 1e-12).select(lengths.inverse(), 0);
  const Eigen::MatrixXd rotation = scales.asDiagonal() * vectors.transpose();
  block = (rotation * rows).cast<float>();
  return lengths.cast<float>();
}

}  // namespace

ResidualFactors fit_residual_factors(std::span<const CellLine> residuals, int tasks,
                                     const Eigen::VectorXf& system_weights,
                                     const FitConstants& constants) {
  const int count = std::clamp(
      std::min({constants.most_factors, static_cast<int>(residuals.size()) - 1, tasks / 4}), 0,
      block_height - 1);
  const Eigen::VectorXf shares = system_weights / system_weights.sum();

  // Subspace iteration on the weighted covariance of the tasks, which is never formed.
  Random random(0);
  FactorBlock directions = FactorBlock::NullaryExpr(
      block_height, tasks, [&] { return static_cast<float>(random.uniform() - 0.5); });
  Eigen::ArrayXf variances;
  for (int round = 0; round < 5; ++round) {
    directions = project_on_tasks(
        residuals, project_on_systems(residuals, directions) * shares.asDiagonal(), tasks);
    variances = principal_rows(directions);
  }

  const Eigen::VectorXf strengths =
      (variances.head(count) - static_cast<float>(constants.noise_share) * variances[count])
          .max(0)
          .sqrt();
  const Eigen::VectorXf unit_scales = variances.head(count).max(1e-9F).rsqrt();
  return {.loadings = directions.topRows(count).transpose() * strengths.asDiagonal(),
          .factor_scores = project_on_systems(residuals, directions).topRows(count).transpose() *
                           unit_scales.asDiagonal()};
}

}  // namespace fewrun
