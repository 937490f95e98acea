#pragma once

#include <optional>
#include <string>

#include "commands/loop_options.hpp"
#include "commands/suite_file.hpp"

namespace fewrun::commands {

/// How `run` and `watch` start the agent: by the user's command, or by a harness's template.
struct AgentArguments {
  std::optional<std::string> command;
  std::optional<std::string> harness_arguments;
  std::optional<int> batch;

  void declare(Options& options);
  /// `known` gives the harness and the model. What a suite lists prevails over the options.
  [[nodiscard]] live::TaskCommand resolve(const Calibration& calibration, const TargetInfo& known,
                                          const LoopArguments& loop,
                                          const ListedBenchmark& listed = {}) const;
};

}  // namespace fewrun::commands
