#pragma once

#include "compare/named_sessions.hpp"
#include "methods/method.hpp"
#include "model/model.hpp"

namespace fewrun {

/// The study of some sessions' runs.
class StudyEstimates {
 public:
  StudyEstimates(std::span<const NamedSession> sessions, const Relation& relation, double level,
                 std::uint64_t seed, bool outcomes_only);

  [[nodiscard]] const JointPosterior& joint() const { return joint_; }
  /// For a series: the same without the runs' measurements.
  [[nodiscard]] const JointPosterior& of_outcomes() const {
    return of_outcomes_ ? *of_outcomes_ : joint_;
  }
  /// With the system's warnings. As in `Session::estimate`, the interval also covers the reading in
  /// which its unscored tasks failed.
  [[nodiscard]] Estimate estimate(int system, Score score) const;
  /// From the system's own runs.
  [[nodiscard]] const Estimate& alone(int system) const { return alone_[system]; }
  /// Each once, after the names of the systems that it is about.
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  std::shared_ptr<const Model> model_;
  double level_;
  JointPosterior joint_;
  std::optional<JointPosterior> of_outcomes_;
  std::optional<JointPosterior> with_unscored_failed_;
  std::vector<bool> has_unscored_;
  std::vector<Estimate> alone_;
  std::vector<std::string> warnings_;
};

/// In the sessions' order, which are those of the estimates.
std::vector<RankedSystem> ranked_systems(std::span<const NamedSession> sessions,
                                         const StudyEstimates& estimates);

}  // namespace fewrun
