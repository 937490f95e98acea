#pragma once

#include <array>
#include <string_view>

namespace fewrun {

/// The command line with which a harness runs one task. `live::TaskCommand` lists the placeholders.
struct HarnessTemplate {
  std::string_view harness;
  /// The command is `before`, the user's arguments, then `after`. The user can thus override the
  /// defaults in `before`, but not the flags in `after` that select the task and place the results.
  std::string_view before;
  std::string_view after;
  /// The spellings of the flag that sets the model, separated by spaces. fewrun uses the first.
  std::string_view model_flags;
  bool needs_grader = false;
};

inline constexpr std::array<HarnessTemplate, 7> harness_templates{{
    {"harbor", "harbor run", "{select} -o {out} --job-name {name}", "--model -m"},
    {"swe-bench", "python -m swebench.harness.run_evaluation",
     "--run_id {name} --report_dir {out} {select}", ""},
    {"swe-agent",
     "sweagent run-batch --instances.type swe_bench --instances.subset verified "
     "--instances.split test",
     "{select} --output_dir {out}", "--agent.model.name", true},
    {"mini-swe-agent", "mini-extra swebench --subset verified --split test", "{select} -o {out}",
     "--model -m", true},
    {"openhands", "swebench-infer", "{select} --output-dir {out}", "", true},
    {"inspect", "inspect eval", "{select} --log-dir {out} --log-format json --no-fail-on-error",
     "--model"},
    {"lm-eval", "lm_eval", "{select} --log_samples --output_path {out}", ""},
}};

}  // namespace fewrun
