#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "fewrun/calibration.hpp"
#include "fewrun/live.hpp"
#include "harnesses/attempt_folders.hpp"

// What a loop runs: each system's command on each benchmark.

namespace fewrun::live {

struct Benchmark {
  const Calibration* calibration = nullptr;
  std::string name;  ///< In its suite; empty outside one.
  std::optional<double> cost_per_task;
  ScoringOptions scoring;
};

/// With the options' price unless it has its own, and set to read what the calibration weighs.
Benchmark benchmark_to_run(const Calibration& calibration, const LoopOptions& options,
                           std::string name = "", std::optional<double> cost_per_task = {});

struct SystemCommand {
  std::string system;                 ///< The system's name; empty where there is only one system.
  std::vector<TaskCommand> commands;  ///< By benchmark.
  /// Whether it is in a race, and so runs only the tasks chosen for it.
  bool is_candidate = false;
  std::map<std::string, std::string> levels;  ///< Of a sweep's cell, by factor.
  std::string stated_name;                    ///< For the results' column of systems, if any.

  /// A candidate that has left the race. Its runs stay in the results, and count against the
  /// limits.
  [[nodiscard]] bool has_withdrawn() const { return commands.empty(); }
};

/// A placeholder that is the same for all of a command's tasks.
struct Setting {
  std::string placeholder;  ///< With its braces.
  std::string variable;     ///< In the command's environment.
  std::string value;
};

std::vector<Setting> settings_of(const SystemCommand& system, const Benchmark& benchmark);

}  // namespace fewrun::live
