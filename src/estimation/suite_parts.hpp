#pragma once

#include <span>
#include <string>
#include <vector>

#include "fewrun/suite.hpp"

// Putting the benchmarks of a suite together.

namespace fewrun {

/// The mean of the sessions' estimates, which have one level.
Estimate mean_of_suite(const Suite& suite, std::span<const Session> sessions,
                       std::span<const Estimate> estimates);

/// The half-width of the interval that the suite aims at.
double aimed_half_width(const Suite& suite, std::span<const Estimate> estimates,
                        const Estimate& mean);

/// Whether a grader that was given for the suite is to grade this benchmark's runs. If none weighs
/// grades, all do, and so say why they cannot.
bool takes_judge(const Suite& suite, const Calibration& calibration);

/// Adds a benchmark's warnings to a suite's, each after its name if it has one.
void add_warnings_of(const SuiteBenchmark& benchmark, std::span<const std::string> own,
                     std::vector<std::string>& warnings);

}  // namespace fewrun
