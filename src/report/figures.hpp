#pragma once

#include <string>

#include "fewrun/estimate.hpp"
#include "fewrun/terminal.hpp"

// Figures that several commands write alike.

namespace fewrun::report {

/// The keys `score`, `low` and `high`, added to `others`.
Json interval_json(const Estimate& estimate, Json others = Json::object());

/// "63.1%   (90% interval 58.9 to 67.0)"
std::string score_with_interval(const Estimate& estimate);
/// "58.9 to 67.0"
std::string points_range(const Estimate& estimate);
/// "58.9 to 67.0%"
std::string percent_range(const Estimate& estimate);
/// "90% interval"
std::string interval_title(double level);
/// "+3.1", "-0.4" or "0"
std::string signed_points(double fraction);
/// "-0.4 to +3.1"
std::string signed_range(double low, double high);
/// A percentage that never claims certainty: "<1%", "37%", ">99%".
std::string chance_text(double chance);

Json rerun_json(const RerunNoise& noise);
/// Completes "Reruns": "move a full score by ±3.1 points, as is usual on public benchmarks"
std::string rerun_text(const RerunNoise& noise, double level);

/// "passed: the score is at least 60.0%"
std::string floor_text(const FloorGate& gate);

/// "tasks were drawn at random from seed 7, so ...". There must be a guarantee.
std::string guarantee_text(const EstimateResult& result);

/// Adds the key `at_least` if there is a gate, and a warning if its pass was withheld.
void add_floor_json(const std::optional<FloorGate>& gate, Json& json);

/// Null for a calibration that is not shipped.
inline Json edition_json(int edition) { return edition > 0 ? Json(edition) : Json(); }

/// ", as of 2026-06-12", or nothing without a date.
inline std::string as_of(const std::string& date) { return date.empty() ? "" : ", as of " + date; }

/// Null without a prior.
Json prior_json(const std::optional<ScorePrior>& prior);
/// A row for the prior, and one for each of its weightiest sources. None without sources.
TextRows prior_rows(const std::optional<ScorePrior>& prior);

Json held_out_json(const std::optional<HeldOut>& figures);
/// "3.1 points from 20 tasks, against 7.4 for a stratified sample; ...".
std::string held_out_text(const HeldOut& figures);

}  // namespace fewrun::report
