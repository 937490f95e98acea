#pragma once

#include <optional>
#include <string>
#include <vector>

#include "audit/system_map.hpp"
#include "fewrun/session.hpp"
#include "report/figures.hpp"
#include "report/html/page.hpp"

// The parts that several pages share: the leaderboard, the map of systems, and common wording.

namespace fewrun::report {

/// A target to be shown among the references.
struct Entrant {
  std::string name;
  Estimate estimate;
  std::optional<MapPoint> position;
};

/// "swe-bench-verified", "terminal-bench 2.0", or "the benchmark" where none was named.
std::string benchmark_title(const std::string& name, const std::string& version = {});

/// Adds nothing without references.
void add_leaderboard(Page& page, const std::vector<ReferenceSummary>& references,
                     const std::vector<Entrant>& entrants);

/// Adds nothing for an empty map.
void add_system_map(Page& page, const SystemMap& map, const std::vector<Entrant>& entrants);

/// Rows for `interval_chart`. A difference takes the colour of its sign, unless that is in doubt.
Layer score_span(const std::string& name, const Estimate& score, std::string tone);
Layer difference_span(const std::string& name, const Estimate& difference);

/// What the figures rest on, for the footer.
std::vector<std::string> calibration_sources(const Calibration& calibration);

}  // namespace fewrun::report
