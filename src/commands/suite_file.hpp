#pragma once

#include <optional>
#include <string>
#include <vector>

#include "commands/options.hpp"

// A suite as the user writes it: calibrations parted by commas, or a file. docs/guides/suite.md
// has the format.

namespace fewrun::commands {

/// Texts are empty where the suite does not say.
struct ListedBenchmark {
  Input calibration;
  std::string name;
  double weight = 1;
  std::optional<double> cost_per_task;
  std::string command;
  std::string grade_command;
  std::string harness;
  std::string harness_arguments;
};

/// Empty if the input is not a suite.
std::vector<ListedBenchmark> listed_benchmarks(const Input& input);

inline bool is_suite(const Input& input) { return !listed_benchmarks(input).empty(); }

}  // namespace fewrun::commands
