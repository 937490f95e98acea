#pragma once

#include <string>

#include "fewrun/json.hpp"

// The table of commands as a reference: the generated part of docs/commands.md.

namespace fewrun::cli {

Json reference_json();
std::string reference_markdown();

}  // namespace fewrun::cli
