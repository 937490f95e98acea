#pragma once

#include <map>
#include <string>

#include "fewrun/live.hpp"

namespace fewrun::live {

/// A hash of the content of each file that a command names, by that name: its program, and the
/// files among its arguments or in a script that it quotes.
std::map<std::string, std::string> named_files(const Words& command);

}  // namespace fewrun::live
