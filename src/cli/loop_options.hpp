#pragma once

#include <string_view>

#include "cli/command.hpp"
#include "live/loop.hpp"
#include "report/live.hpp"

// What `run` and a live `compare` share.

namespace fewrun::cli {

/// As a shell reports a command that Ctrl-C ended.
constexpr ExitCode exit_interrupted{130};

/// Limits, scoring, retries and the executor; all but --out.
Options loop_options();
/// From then on, Ctrl-C and SIGTERM ask the loop to stop, and errors are noted on `line`.
live::LoopOptions loop_options_from(const Arguments& arguments, report::LiveLine& line);

/// The template under `key`, with --grade-cmd and --harness.
live::TaskCommand task_command_from(const Arguments& arguments, std::string_view key);

}  // namespace fewrun::cli
