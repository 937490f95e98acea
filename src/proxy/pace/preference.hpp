#pragma once

#include <Eigen/Core>
#include <array>
#include <vector>

#include "proxy/pace/selection.hpp"

// The pairwise model: is a new system better than a given training system? Each side fits a
// Bradley-Terry model on the systems' coordinates z (see embedding.hpp),
//
//     P(i outscores j in a bootstrap draw) = sigmoid(w . z[i] - w . z[j])
//
// by ridge logistic regression over all pairs of training systems. w . z is a system's strength,
// and a margin is a difference of strengths. The sides' margins are blended, and Platt scaling on
// held-out systems turns the blend into a probability:
//
//     P(better) = sigmoid(slope * margin + intercept)
//
// Pairs share their systems, so they carry far less information than their number suggests. The
// same held-out pairs pick the blend and fit its scaling, so with few systems the probabilities can
// be overconfident.

namespace fewrun::pace {

/// A setting is a local weight, from 0 to 10 tenths, with a local and a global rank, each from 1 to
/// `max_rank`.
inline constexpr int preference_setting_count = 11 * max_rank * max_rank;

/// A new system's margins over a pool's systems. Positive means better.
struct Margins {
  Eigen::MatrixXd local;  ///< The pool's systems by ranks.
  Eigen::MatrixXd global;
  std::array<double, 11> local_weights;  ///< By tenths.

  /// The blended margin over each of the pool's systems.
  [[nodiscard]] Eigen::VectorXd under(int setting) const;
};

/// The pairwise model, fitted to one pool and one choice of instances.
class Preference {
 public:
  Preference(const Pool& pool, Choice choice);

  [[nodiscard]] Margins margins(const Scores& scores) const;

 private:
  /// The map from scores to strength, and the training systems' strengths, at each rank.
  struct Strengths {
    Eigen::MatrixXd slopes;    ///< Instances by ranks.
    Eigen::MatrixXd training;  ///< The pool's systems by ranks.
  };

  Choice choice_;
  Strengths local_;
  Strengths global_;
};

/// Held-out systems' margins over training systems, beside the true differences in score.
class HeldOutPairs {
 public:
  void add(const Pool& pool, int held_out, Margins margins);

  /// The first setting that orders the most pairs correctly. Pairs of equal score are ignored.
  [[nodiscard]] int best_setting() const;
  /// Platt's slope and intercept from margin to log-odds under this setting.
  [[nodiscard]] Eigen::Vector2d fit_platt_scaling(int setting) const;

 private:
  struct Entry {
    Margins margins;
    Eigen::VectorXd score_gaps;  ///< The held-out system's true score minus each training system's.
  };

  std::vector<Entry> entries_;
};

}  // namespace fewrun::pace
