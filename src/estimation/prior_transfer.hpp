#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "fewrun/calibration.hpp"
#include "fewrun/session.hpp"

namespace fewrun {

/// The systems with a score on one benchmark.
struct Leaderboard {
  std::string benchmark;
  std::vector<ReferenceSummary> entries;

  [[nodiscard]] std::optional<double> score_of(std::string_view system) const;
};

/// Both leave out systems that ran under half of the tasks.
Leaderboard leaderboard_of(const Calibration& calibration);
Leaderboard leaderboard_of(const References& references);

inline constexpr int fewest_shared_systems = 4;

/// Carries a score on `other` over to the benchmark of `references`, by a line between the log-odds
/// of the systems that ran both. Systems are matched by name or, if too few are, by model.
///
/// The spread is that of the line's errors with each group of relatives held out. It grows where
/// few systems are shared, and where `score` is far from theirs. Unset with fewer than
/// `fewest_shared_systems`.
std::optional<ScorePrior> transfer_score(double score, const Leaderboard& other,
                                         std::span<const ReferenceSummary> references);

}  // namespace fewrun
