#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "fewrun/rank.hpp"

// What `rank`, `race` and `trend` share: a session for each system, and what is said of them all.

namespace fewrun {

struct NamedSession {
  SystemInfo system;
  Session session;
  std::vector<std::string> warnings;
};

/// A session for each system that has a score. `warnings` is told of the others. Throws if none
/// has.
std::vector<NamedSession> sessions_of(const std::shared_ptr<const Calibration>& calibration,
                                      std::span<const TargetRuns> systems,
                                      std::vector<std::string>& warnings);

/// Each session's estimate, with its warnings and those about its runs.
std::vector<Estimate> estimates_of(std::span<const NamedSession> sessions, double level);

/// The estimates' warnings, each once, after the names of the systems that it is about.
std::vector<std::string> warnings_by_system(std::span<const NamedSession> sessions,
                                            std::span<const Estimate> estimates);

/// The likely mean cost of a task over the whole benchmark; unset if no run reports a cost.
std::optional<double> cost_per_task(const Session& session);

Ranking rank_sessions(std::span<const NamedSession> sessions, const RankOptions& options);

}  // namespace fewrun
