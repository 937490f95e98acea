#pragma once

#include <Eigen/Core>
#include <array>
#include <vector>

#include "proxy/pace/selection.hpp"

namespace fewrun::pace {

/// The local side's weight, 0 to 10 tenths, with a local and a global rank of 1 to `max_rank`.
inline constexpr int preference_setting_count = 11 * max_rank * max_rank;

/// A new system's margins over a pool's systems. Positive means better.
struct Margins {
  Eigen::MatrixXd local;  ///< The pool's systems by ranks.
  Eigen::MatrixXd global;
  std::array<double, 11> local_weights;  ///< By tenths.

  [[nodiscard]] Eigen::VectorXd under(int setting) const;
};

/// The pairwise model. Each side is a logistic regression of who wins a bootstrap draw on the
/// difference between two systems' coordinates.
class Preference {
 public:
  Preference(const Pool& pool, Choice choice);

  [[nodiscard]] Margins margins(const Scores& scores) const;

 private:
  /// One strength for each rank from 1 to `max_rank`.
  struct Strengths {
    Eigen::MatrixXd slopes;    ///< Instances by ranks.
    Eigen::MatrixXd training;  ///< The pool's systems by ranks.
  };

  Choice choice_;
  Strengths local_;
  Strengths global_;
};

/// Margins of held-out systems over training systems, beside who was really better.
class Contests {
 public:
  void add(const Pool& pool, int held_out, Margins margins);

  /// The first setting that calls the most pairs rightly. Pairs of equal score never count.
  [[nodiscard]] int best_setting() const;
  /// Platt's slope and intercept from margin to log-odds under this setting.
  [[nodiscard]] Eigen::Vector2d fit_log_odds(int setting) const;

 private:
  struct Entry {
    Margins margins;
    Eigen::VectorXd leads;  ///< In true score.
  };

  std::vector<Entry> entries_;
};

}  // namespace fewrun::pace
