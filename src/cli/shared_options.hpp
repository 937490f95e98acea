#pragma once

#include <string_view>

#include "cli/command.hpp"
#include "fewrun/session.hpp"
#include "fewrun/sources.hpp"

// Options that several commands share, each group beside the function that reads it.

namespace fewrun::cli {

/// --benchmark, --systems, --tasks, --errors-as-failures.
Options reference_options();
/// --system, --errors-as-failures.
Options result_options();
Option target_benchmark_option();
/// The paths under `key`, with whichever of the two groups above the command has.
Source source_from(const Arguments& arguments, std::string_view key);
/// The same for a target's results, with its traces only where the calibration can use them.
Source target_source_from(const Arguments& arguments, std::string_view key,
                          const Calibration& calibration);

/// The positional CAL.
Option calibration_option();
std::shared_ptr<const Calibration> calibration_from(const Arguments& arguments);

/// --model, --harness, --date, --like, --prior, --guarantee.
Options target_options();
/// --select, --per-dollar, --exclude.
Options selection_options();
/// Reads whichever of the two groups above the command has, and --seed.
SessionOptions session_options_from(const Arguments& arguments, const Calibration& calibration);

Option level_option(std::string_view default_level = "0.9");
double level_from(const Arguments& arguments);

/// --until, as a fraction.
std::optional<double> until_from(const Arguments& arguments);

}  // namespace fewrun::cli
