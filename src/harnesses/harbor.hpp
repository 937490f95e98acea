#pragma once

#include <string>
#include <string_view>

#include "files/reader.hpp"

namespace fewrun::harnesses {

/// Whether `trial` has Harbor's form, <task>__<7 random characters>. Such a name identifies the run
/// whichever system it is stored under.
bool is_harbor_trial_name(std::string_view trial, std::string_view task);

/// Records the system that a trial's trajectory names. It is used if the trial has a reward file
/// but no result.json.
void record_harbor_system(Records& records, const std::string& trial, const std::string& system);

}  // namespace fewrun::harnesses
