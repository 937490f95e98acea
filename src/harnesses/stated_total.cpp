#include "harnesses/stated_total.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/names.hpp"

namespace fewrun::harnesses {

void RunTotal::add(const Run& run) {
  unscored_ += run.score ? 0 : 1;
  if (!run.score) return;
  for (Sum* sum : {&by_task_[run.task], &all_}) {
    sum->passed += *run.score;
    ++sum->runs;
  }
}

void RunTotal::check(const StatedTotal& stated, Records& records) const {
  constexpr double rounding = 0.006;  // Totals are often published in whole percent.
  if (all_.runs == 0) return;
  const auto is_stated = [&](double score) { return std::abs(score - stated.score) <= rounding; };
  double score = 0;
  for (const auto& [task, sum] : by_task_) score += sum.passed / sum.runs / by_task_.size();
  if (is_stated(score)) return;
  const long runs = all_.runs + unscored_;
  std::string cause(stated.other_cause);
  if (is_stated(all_.passed / all_.runs)) {
    cause = "it weighs every trial alike, where fewrun weighs every task alike";
  } else if (is_stated(all_.passed / runs)) {
    cause = fmt::format("it scores 0 for {} with no valid score", counted(unscored_, "run"));
  } else if (stated.runs && stated.runs != runs) {
    cause = fmt::format("it is over {:g} runs, and {} were found", *stated.runs, runs);
  } else if (unscored_ > 0) {
    cause = fmt::format("it may count {} with no valid score", counted(unscored_, "run"));
  }
  records.warn(fmt::format("{}: states a score of {:.1f}%, but its runs give {:.1f}%: {}",
                           stated.place, 100 * stated.score, 100 * score, cause));
}

}  // namespace fewrun::harnesses
