#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fewrun/session.hpp"

// Signs that a target's runs do not answer the calibration's question.

namespace fewrun {

/// How well the benchmark that a run states fits the calibration's, worst first.
enum class NameFit {
  none,
  partial,  ///< One name is within the other: harnesses shorten and qualify names freely.
  same,
};

NameFit benchmark_name_fit(const Run& run, const Calibration& calibration);

/// A remark where runs are of another version than the calibration, in a field or in the name.
std::optional<std::string> version_mismatch(std::string_view benchmark, std::string_view version,
                                            const Calibration& calibration);

/// A warning where the run names another benchmark, or another version of it.
std::optional<std::string> benchmark_mismatch(const Run& run, const Calibration& calibration);

/// A warning where the tasks run are bunched together, such as all from one repository.
std::optional<std::string> uneven_spread(const Session& session);

/// A warning where the calibration learnt from traces, but no run brings such vectors.
std::optional<std::string> missing_vectors(const Session& session);

/// A warning for each of the target's model and harness that no reference shares.
std::vector<std::string> unmatched_hints(const Session& session);

}  // namespace fewrun
