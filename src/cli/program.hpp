#pragma once

#include <string>
#include <vector>

#include "commands/command.hpp"

namespace fewrun::cli {

using commands::Arity;
using commands::Kind;
using commands::Option;

/// The commands that Python shares, then those of the command line alone.
const std::vector<commands::Command>& program_commands();

/// A command as plain data, for the reference and the completions.
struct Usage {
  std::string name;
  std::string summary;
  std::string example;
  std::vector<Option> options;  ///< The common ones first.
  std::size_t common = 0;  ///< How many those are, with the positional ones; 0 if none is marked.
  bool is_group = true;
};

const std::vector<Usage>& usages();

}  // namespace fewrun::cli
