#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "fewrun/live.hpp"

namespace fewrun::live {

/// What is stored of a command, whose text may hold a key.
std::string command_hash(const Words& words);

struct Placeholders {
  std::string task;
  std::filesystem::path out;
  std::string name;
  std::string benchmark;  ///< Some harnesses need it to name a task.
  std::string grading = "1";
};

Words fill_template(const Words& words, const Placeholders& values, std::string_view harness = {});

/// Throws where the command cannot tell one task from another by its harness's flags, or where it
/// pastes into a shell script an id that the shell would interpret.
void check_command(const TaskCommand& command, std::span<const std::string> task_ids);

}  // namespace fewrun::live
