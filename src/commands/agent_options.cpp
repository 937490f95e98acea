#include "commands/agent_options.hpp"

#include <algorithm>

#include "fewrun/error.hpp"
#include "harnesses/run_templates.hpp"

namespace fewrun::commands {
namespace {

/// A calibration of any name is of SWE-bench Verified if its name says nothing else, and its tasks
/// are among that benchmark's.
std::string data_set_of(const Calibration& calibration) {
  const std::string verified = "swe-bench-verified";
  const bool is_verified =
      !has_benchmark_flags(calibration.benchmark) &&
      std::ranges::contains(shipped_with_tasks(calibration.task_ids()), verified);
  return is_verified ? verified : calibration.benchmark;
}

std::string own_or_shared(const std::string& own, const std::optional<std::string>& shared) {
  return own.empty() ? shared.value_or("") : own;
}

}  // namespace

void AgentArguments::declare(Options& options) {
  options
      .add("--cmd", command, "Runs one task; {task} is its id and {out} a folder for its files",
           "TEMPLATE")
      .of_kind(Kind::words);
  options
      .add("--harness-args", harness_arguments, "Further arguments for the template of --harness",
           "WORDS")
      .of_kind(Kind::words);
  options
      .add("--batch", batch,
           "Tasks that {select} picks for each start (default: 10 for Inspect's template, else 1)",
           "N")
      .at_least(1);
}

live::TaskCommand AgentArguments::resolve(const Calibration& calibration, const TargetInfo& known,
                                          const LoopArguments& loop,
                                          const ListedBenchmark& listed) const {
  live::TaskCommand made{
      .grade = live::split_command(own_or_shared(listed.grade_command, loop.grade_command)),
      .harness = own_or_shared(listed.harness, known.harness)};
  if (command && harness_arguments)
    fail("{} is for a template, not for {}", option_name("harness_args"), option_name("cmd"));
  if (!listed.command.empty() || (command && listed.harness.empty())) {
    made.run = live::split_command(own_or_shared(listed.command, command));
  } else if (made.harness.empty()) {
    fail("give {}, or {} for a ready template{}", option_name("cmd"), option_name("harness"),
         listed.calibration.name.empty()
             ? ""
             : ": the suite has no command for " + listed.calibration.name);
  } else {
    made = live::harness_command(
        made.harness,
        live::split_command(own_or_shared(listed.harness_arguments, harness_arguments)),
        known.model, made.grade, data_set_of(calibration));
  }
  if (batch > 1 &&
      (!made.grade.empty() || loop.loop.timeout_seconds || loop.loop.scoring.exit_code)) {
    fail("{} does not go with {}, {} or {}, which are each for one task", option_name("batch"),
         option_name("grade_cmd"), option_name("timeout"), option_name("exit_code"));
  }
  made.batch = batch.value_or(made.batch);
  return made;
}

}  // namespace fewrun::commands
