#pragma once

#include <filesystem>
#include <memory>

#include "fewrun/calibration.hpp"

// What a run's folder says of how it was begun. These take no lock.

namespace fewrun::live {

/// The calibration to go on with in this folder. A run that was begun on another edition of a
/// shipped one is finished on that edition, so that an upgrade never changes its plan.
std::shared_ptr<const Calibration> edition_to_resume(std::shared_ptr<const Calibration> calibration,
                                                     const std::filesystem::path& folder);

/// Whether the interval may have decided when the folder's run stopped. False without a journal,
/// and true for a journal from before this was recorded.
bool stops_on_results(const std::filesystem::path& folder);

}  // namespace fewrun::live
