#pragma once

#include <string>

// Completion scripts for the table of commands.

namespace fewrun::cli {

std::string bash_completions();
std::string zsh_completions();
std::string fish_completions();

}  // namespace fewrun::cli
