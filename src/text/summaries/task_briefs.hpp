#pragma once

#include <span>
#include <string>
#include <vector>

#include "bank/bank.hpp"
#include "fewrun/summaries.hpp"
#include "text/chat/prompts.hpp"

namespace fewrun {

/// What the prompts for one task's traces share.
struct TaskBrief {
  std::span<const bank::TracedRun> runs;
  int traces_in_bank = 0;   ///< Distinct ones, selected or not.
  std::string description;  ///< Empty where neither the bank nor any trace states the task.
  std::string solution;
  text::Fields borrowed_rubric;  ///< From `rubrics_from`, where that has one.
};

/// One for each task of `runs`, which are sorted by task. A task without a text is described by a
/// trace's instruction, and the bank remembers which, so that later systems get the same rubric.
std::vector<TaskBrief> task_briefs(bank::Bank& bank, std::span<const bank::TracedRun> runs,
                                   const SummarizeOptions& options);

}  // namespace fewrun
