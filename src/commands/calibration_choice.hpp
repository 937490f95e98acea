#pragma once

#include <memory>
#include <string>
#include <vector>

#include "commands/shared_options.hpp"

// Finding the calibration, or the edition, that the user left unsaid.

namespace fewrun::commands {

/// The positionals CAL and RESULTS, of which CAL may be left out.
struct CalibratedResults : SourceArguments {
  Input calibration;

  void declare(Options& options, std::string results_help);

  /// If CAL is in fact the first of the results, moves it there, and opens the one shipped
  /// calibration that has their tasks. A warning then says which.
  [[nodiscard]] std::shared_ptr<const Calibration> open(std::vector<std::string>& warnings);
};

/// The edition whose guarantee plan the runs follow furthest, and the newest of those. It is
/// `opened` unless `named` is a shipped name with no edition.
std::shared_ptr<const Calibration> planned_edition(const Input& named,
                                                   std::shared_ptr<const Calibration> opened,
                                                   TargetRuns& runs, std::uint64_t seed);

}  // namespace fewrun::commands
