#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "commands/shared_options.hpp"

// Finding the calibration, or the edition, that the user left unsaid.

namespace fewrun::commands {

/// The calibration, or one fitted now to a task list or to earlier results.
std::shared_ptr<const Calibration> calibration_or_stand_in(const Input& input);

/// The positionals CAL and RESULTS, of which CAL may be left out.
struct CalibratedResults : SourceArguments {
  Input calibration;

  void declare(Options& options, std::string results_help, bool takes_suite = false);

  /// If CAL is in fact the first of the results, moves it there. It then opens the one shipped
  /// calibration that has their tasks, or else takes those tasks for the whole benchmark, and a
  /// warning says which. `wanted` is the number of results, where a command fixes it.
  [[nodiscard]] std::shared_ptr<const Calibration> open(std::vector<std::string>& warnings,
                                                        std::optional<int> wanted = {});
};

/// A fresh session for these runs. Under a guarantee it allows for a run that stopped on its
/// results, and if `named` is a shipped name with no edition, it is on the edition whose plan they
/// follow furthest.
Session session_for(const Input& named, std::shared_ptr<const Calibration> opened, TargetRuns& runs,
                    SessionOptions settings);

}  // namespace fewrun::commands
