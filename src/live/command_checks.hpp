#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "fewrun/live.hpp"

namespace fewrun::live {

/// Throws, before anything is paid for, if the command is empty, has a placeholder that would not
/// be filled, or pastes into a script a value that the script would interpret. `candidate` is empty
/// outside a race.
void check_command(const TaskCommand& command, std::span<const std::string> task_ids,
                   const std::filesystem::path& folder, const std::string& candidate = "");

}  // namespace fewrun::live
