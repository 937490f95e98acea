#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "fewrun/live.hpp"
#include "live/workload.hpp"

namespace fewrun::live {

/// Throws, before anything is paid for, if the command is empty, has a placeholder that would not
/// be filled, or pastes into a script a value that the script would interpret.
void check_command(const TaskCommand& command, std::span<const std::string> task_ids,
                   const std::filesystem::path& folder, std::span<const Setting> settings = {});

}  // namespace fewrun::live
