#pragma once

#include <optional>
#include <vector>

#include "model/joint/candidates.hpp"
#include "model/joint/factorial.hpp"

namespace fewrun {

/// How the systems of a study stand to each other. Two candidates are the same as a series of two.
struct Relation {
  /// Each is a later version of the one before. If not, they are candidates, in no order.
  bool is_series = false;
  Levels levels;  ///< Empty unless the candidates are the cells of a sweep.

  static const Relation candidates;
  static const Relation series;
};
inline const Relation Relation::candidates;
inline const Relation Relation::series{.is_series = true};

/// The posterior of a study's scores. Those of one or two systems are exact mixtures, and those of
/// more are read from draws.
class JointPosterior {
 public:
  JointPosterior(std::vector<std::shared_ptr<const OwnFit>> systems, const Relation& relation,
                 Random random);

  [[nodiscard]] int size() const { return static_cast<int>(systems_.size()); }
  [[nodiscard]] const OwnFit& own(int system) const { return *systems_[system]; }

  /// The expectation of the score that is asked for, with an interval that holds both. Where the
  /// references have repeated trials, only the mean over reruns is of interest, and so is given.
  /// The warnings are the system's own.
  [[nodiscard]] Estimate score(int system, Score score, double level) const;
  [[nodiscard]] double expected(int system, Score score) const;

  // These three are for a study of two, and are about the first system less the second.

  [[nodiscard]] MeanDistribution difference(Score score) const;
  /// That of the means over reruns, with no prior on the scores.
  [[nodiscard]] MeanDistribution measured_difference() const;
  /// The correlation of their outcomes on a task, given their chances.
  [[nodiscard]] double carry() const { return candidates_->carry(); }

  /// Draws of the means over reruns, by system.
  [[nodiscard]] Eigen::ArrayXXf mean_draws() const;
  /// By system: the chance that its mean over reruns is the highest.
  [[nodiscard]] std::vector<double> chances_best() const;
  /// For candidates: how much the winner's expected score would rise if a system's runs grew by a
  /// small share, per unit of that share.
  [[nodiscard]] std::vector<double> information_values() const;

 private:
  [[nodiscard]] bool is_exact_pair() const { return size() == 2 && candidates_; }
  [[nodiscard]] Score of_interest(int system, Score asked) const;
  [[nodiscard]] MeanBounds bounds(int system, Score score) const;
  [[nodiscard]] Estimate estimate_of(int system, Score score, double level) const;
  [[nodiscard]] const ScoreDraws& draws() const;

  std::vector<std::shared_ptr<const OwnFit>> systems_;
  Random random_;
  std::vector<MeasuredScores> measured_;
  std::optional<Candidates> candidates_;
  mutable std::optional<ScoreDraws> draws_;
};

/// The mean of the draws, and the interval that holds the middle `level` of them.
Estimate summarise_draws(Eigen::ArrayXf draws, double level);

/// By column: the share of the rows in which it is the highest. Ties are shared.
std::vector<double> chances_highest(const Eigen::ArrayXXf& draws);

}  // namespace fewrun
