#pragma once

#include <Eigen/Core>
#include <optional>
#include <span>

// The four-parameter logistic model of PTA-IRT: P = c + (d - c) sigmoid(a (theta - b)). The student
// sees a task's own a and b; the teacher sees them shifted by what the trace of the attempt says.

namespace fewrun::pta {

struct Shift {
  double slope = 0;
  double difficulty = 0;

  static Shift from_outputs(const Eigen::Vector2d& outputs);
};

struct Item {
  double slope = 1;
  double difficulty = 0;
  double floor = 0;
  double ceiling = 1;

  static Item from_outputs(const Eigen::Vector4d& outputs);

  [[nodiscard]] Item shifted(const Shift& shift) const;
  /// Within 1e-6 of neither 0 nor 1.
  [[nodiscard]] double chance(double ability) const;
  /// The derivative of `chance` in ability.
  [[nodiscard]] double rise(double ability) const;
  [[nodiscard]] double information(double ability) const;
};

struct LossWeights {
  double teacher = 0;    ///< Of the teacher's cross-entropy.
  double imitation = 0;  ///< Of the student's divergence from the teacher.
};

/// The networks' outputs for one attempt: ability, the task net's four, the trace net's two.
using CellOutputs = Eigen::Vector<double, 7>;

struct CellLoss {
  double value = 0;
  CellOutputs gradient = CellOutputs::Zero();
  double teacher_chance = 0;
};

/// The student imitates the teacher without moving it, so the gradient treats the teacher's chance
/// in that term as a constant; `imitated` pins it, which makes the gradient exact for the value.
CellLoss cell_loss(const CellOutputs& outputs, double score, bool traced,
                   const LossWeights& weights, std::optional<double> imitated = std::nullopt);

struct Response {
  Item item;
  double score = 0;
  std::optional<Shift> shift;  ///< Where the attempt has a trace.
};

/// A new system's ability: where the pulls of its outcomes (at least one), of the teacher and of a
/// weak prior balance.
double fit_ability(std::span<const Response> responses);

}  // namespace fewrun::pta
