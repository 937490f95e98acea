#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fewrun/session.hpp"

// Checks that a target's runs and hints suit the calibration. Most return the text of a warning.

namespace fewrun {

/// How well the benchmark name that a run states matches the calibration's, worst first.
enum class BenchmarkMatch {
  none,
  partial,  ///< One name is within the other: harnesses shorten and qualify names freely.
  same,
};

BenchmarkMatch match_benchmark_name(const Run& run, const Calibration& calibration);

/// A message if the version differs from the calibration's. The version may be given in `version`
/// or as part of the benchmark's name.
std::optional<std::string> version_mismatch(std::string_view benchmark, std::string_view version,
                                            const Calibration& calibration);

/// A warning where the run names another benchmark, or another version of it.
std::optional<std::string> benchmark_mismatch(const Run& run, const Calibration& calibration);

/// Warnings where the tasks run are bunched together, such as all from one repository, where
/// nothing passed, and where tasks have only broken runs.
std::vector<std::string> check_runs(const Session& session);

/// A warning where several tasks were run and every one scored 0.
std::optional<std::string> nothing_passed(const Session& session);

/// A warning where the calibration learnt from traces, but no run brings such vectors.
std::optional<std::string> missing_vectors(const Session& session);

/// A warning for each of the target's model and harness that no reference shares.
std::vector<std::string> unmatched_hints(const Session& session);

}  // namespace fewrun
