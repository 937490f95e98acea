#pragma once

#include <string>
#include <string_view>

namespace fewrun {

/// The command line with which a harness runs one task. `live::TaskCommand` lists the placeholders.
struct HarnessTemplate {
  /// The command is `before`, `implied`, the user's arguments, then `after`. The user can thus
  /// override the first two, but not the flags in `after` that select the task and place the
  /// results.
  std::string before;
  /// Flags that only spell out the benchmark, and so do not make the command another one.
  std::string implied;
  std::string after;
  /// The spellings of the flag that sets the model, separated by spaces. fewrun uses the first.
  std::string model_flags;
  bool needs_grader = false;
  int batch = 1;  ///< More where a start is slow, and the harness runs samples side by side.
};

/// The flags with which the harnesses that must be told a data set are told it.
inline constexpr std::string_view data_set_flags =
    "--subset --instances.subset --dataset --dataset_name -d";

/// Whether any of those harnesses is known to run this benchmark.
bool has_benchmark_flags(std::string_view benchmark);

/// `harness` is one of `task_flag_formats()`. An empty `benchmark` is SWE-bench Verified. Throws
/// Error if there is no template, or if the harness is not known to run the benchmark.
HarnessTemplate harness_template(std::string_view harness, std::string_view benchmark);

}  // namespace fewrun
