#pragma once

#include <Eigen/Core>
#include <optional>
#include <span>

// The response model of PTA-IRT: a four-parameter logistic curve in the ability theta, with slope
// a, difficulty b, floor c and ceiling d. The student uses a task's own parameters. The teacher
// shifts a and b by (da, db), which a network computes from the run's trace:
//
//   student  P = c + (d - c) sigmoid(a (theta - b))
//   teacher  Q = c + (d - c) sigmoid((a + da) (theta - b - db))
//
// With y the score and CE the cross-entropy, the loss of one cell is
//
//   CE(y, P) + quality (teacher CE(y, Q) + distillation KL(Q || P)) + shift_penalty (da^2 + db^2),
//
// or CE(y, P) alone if the cell has no trace, whose quality is 0. The parameters obey a > 0.1,
// 0 < c < 0.3 and c < d < 1. Each shift is within ±1.5, so the teacher's slope can be negative.
//
// The model assumes one ability for each system, and independent outcomes given that ability. A new
// system's ability has only a weak prior, so it is erratic when fitted to very few tasks.

namespace fewrun::pta {

double cross_entropy(double truth, double chance);

struct Shift {
  double slope = 0;
  double difficulty = 0;

  static Shift from_outputs(const Eigen::Vector2d& outputs);
};

/// One task's parameters a, b, c and d.
struct Item {
  double slope = 1;
  double difficulty = 0;
  double floor = 0;
  double ceiling = 1;

  static Item from_outputs(const Eigen::Vector4d& outputs);

  [[nodiscard]] Item shifted(const Shift& shift) const;
  /// The chance of a pass, kept at least 1e-6 away from 0 and 1.
  [[nodiscard]] double chance(double ability) const;
  /// The derivative of `chance` in ability.
  [[nodiscard]] double derivative(double ability) const;
  /// The Fisher information about ability.
  [[nodiscard]] double information(double ability) const;
};

struct LossWeights {
  double teacher = 0;       ///< The weight of the teacher's cross-entropy.
  double distillation = 0;  ///< The weight of the student's divergence from the teacher.
};

/// The networks' raw outputs for one cell: theta; then b, a, c and d; then da and db.
using CellOutputs = Eigen::Vector<double, 7>;

struct CellLoss {
  double value = 0;
  CellOutputs gradient = CellOutputs::Zero();
  double teacher_chance = 0;
};

/// The divergence trains only the student, so the gradient treats Q in that term as a constant.
/// `fixed_teacher_chance` holds it constant in the value too, for a check by finite differences.
CellLoss cell_loss(const CellOutputs& outputs, double score, double quality,
                   const LossWeights& weights,
                   std::optional<double> fixed_teacher_chance = std::nullopt);

struct Response {
  Item item;
  double score = 0;
  std::optional<Shift> shift;  ///< Set if the run has a trace.
};

/// Fits a new system's ability to at least one response. The result is a root of the derivative of
///
///   mean CE(y, P) + 0.45 (mean CE(Q, P) over the traced responses) + 0.01 theta^2,
///
/// in which Q is treated as a constant.
double fit_ability(std::span<const Response> responses);

}  // namespace fewrun::pta
