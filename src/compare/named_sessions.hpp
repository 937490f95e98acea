#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "fewrun/rank.hpp"
#include "model/system/score_reading.hpp"

// What `rank`, `race` and `trend` share: a session for each system.

namespace fewrun {

struct NamedSession {
  SystemInfo system;
  Session session;
  std::vector<std::string> warnings;
};

/// From the options of a question about several systems.
SessionOptions options_in_study(const auto& asked) {
  return {.target = {.deterministic = asked.deterministic}, .outcomes_only = asked.outcomes_only};
}

/// What its runs' measurements say of its score, if anything.
std::optional<ScoreReading> reading_of(const Session& session);

/// Set if the calibration is of a method that cannot relate systems.
std::optional<std::string> stand_in_warning(const Calibration& calibration);

/// A session for each system that has a score. `warnings` is told of the others. Throws if none
/// has.
std::vector<NamedSession> sessions_of(const std::shared_ptr<const Calibration>& calibration,
                                      std::span<const TargetRuns> systems,
                                      const SessionOptions& options,
                                      std::vector<std::string>& warnings);

/// The likely mean cost of a task over the whole benchmark; unset if no run reports a cost.
std::optional<double> cost_per_task(const Session& session);

struct Sweep;

/// `sweep` is null unless the sessions are the cells of one.
Ranking rank_sessions(std::span<const NamedSession> sessions, const RankOptions& options,
                      const Sweep* sweep = nullptr);

}  // namespace fewrun
