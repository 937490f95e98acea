#pragma once

#include <optional>
#include <string>

#include "commands/command.hpp"
#include "commands/shared_options.hpp"
#include "fewrun/live.hpp"
#include "report/live.hpp"

namespace fewrun::commands {

/// What `run`, `race` and a live `compare` share: limits, scoring, retries and the executor.
struct LoopArguments {
  live::LoopOptions loop;
  std::optional<int> max_trials;
  std::string grade_command;
  std::string on_timeout = "fail";
  std::string executor = "local";
  std::optional<std::string> ray_address;
  double ray_cpus = live::RayOptions().cpus;
  double ray_gpus = live::RayOptions().gpus;
  std::optional<std::string> ray_runtime_env;

  /// All but --out, which each command describes in its own words. A race counts `runs`.
  void declare(Options& options, bool counts_runs = false);

  /// From then on the front end watches for an interruption, and errors are noted on `line`.
  [[nodiscard]] live::LoopOptions resolve(const Context& context, const SourceArguments& reading,
                                          report::LiveLine& line) const;

  /// The most trials of a task. Unless the user says, a run has second trials only if something
  /// limits it, and then `usual` of them.
  [[nodiscard]] int trials_allowed(int usual, bool has_a_goal = false) const;

  /// The template `run`, followed by the grader.
  [[nodiscard]] live::TaskCommand task_command(std::string_view run, std::string harness) const;
};

/// Accounts for the runs that a command gave as for the table that now holds them.
void count_results_table(long scored, long broken, InputAccount& account);
void count_results_table(std::span<const Session> sessions, InputAccount& account);

}  // namespace fewrun::commands
