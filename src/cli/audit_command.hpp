#pragma once

#include "cli/command.hpp"

namespace fewrun::cli {

Command audit_command();

}  // namespace fewrun::cli
