#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "fewrun/live.hpp"

namespace fewrun::live {

/// The journal stores this hash in place of a command's text, which may contain an API key.
std::string command_hash(const Words& words);

struct Placeholders {
  std::string task;
  std::filesystem::path out;
  std::string name;
  std::string benchmark;  ///< Some harnesses need it to name a task.
  std::string grading = "1";
  std::string candidate;  ///< Empty outside a race, where {candidate} is plain text.
};

/// Fills in the placeholders. A command that starts with NAME=value is run through `env`.
Words fill_template(const Words& words, const Placeholders& values, std::string_view harness = {});

/// Throws if the command is empty, uses {select} without a known harness, or puts a
/// placeholder inside a shell script while one of its values has characters that the shell would
/// interpret.
void check_command(const TaskCommand& command, std::span<const std::string> task_ids,
                   const std::filesystem::path& folder, const std::string& candidate = "");

}  // namespace fewrun::live
