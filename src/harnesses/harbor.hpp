#pragma once

#include <string>

#include "files/reader.hpp"

namespace fewrun::harnesses {

/// Records the system that a trial's trajectory names. It is used if the trial has a reward file
/// but no result.json.
void record_harbor_system(Records& records, const std::string& trial, const std::string& system);

}  // namespace fewrun::harnesses
