#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "fewrun/live.hpp"
#include "live/workload.hpp"

namespace fewrun::live {

/// The journal stores this hash in place of a command's text, which may contain an API key.
std::string command_hash(const Words& words);

struct Placeholders {
  std::string task;
  std::filesystem::path out;
  std::string name;
  std::string benchmark;  ///< Some harnesses need it to name a task.
  std::string grading = "1";
  std::vector<Setting> settings;
  std::vector<std::string> batch;  ///< The tasks for {select}, if there are several.
};

/// Fills in the placeholders, except after a backslash. A command that starts with NAME=value is
/// run through `env`.
Words fill_template(const Words& words, const Placeholders& values, std::string_view harness = {});

/// Whether fewrun itself fills in a placeholder of this name, in any command and any letter case.
bool is_own_placeholder(std::string_view name);

/// The "{name}" or "{{name}}" that the text starts with; empty if it starts with none.
std::string_view braced_name(std::string_view text);

}  // namespace fewrun::live
