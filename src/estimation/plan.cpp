#include "fewrun/plan.hpp"

#include <algorithm>
#include <tuple>

#include "core/names.hpp"
#include "estimation/fair_subset.hpp"
#include "estimation/guarantee.hpp"
#include "estimation/rotation.hpp"
#include "fewrun/error.hpp"

namespace fewrun {
namespace {

std::vector<double> draw_probabilities(const Session& session, const std::vector<int>& tasks) {
  const GuaranteePlan guarantee(session.calibration(), session.options().seed);
  std::vector<double> probabilities;
  for (const int task : tasks) {
    probabilities.push_back(std::ranges::find(guarantee.draws(), task, &Draw::task)->probability);
  }
  return probabilities;
}

std::vector<std::string> plan_warnings(const Session& session, const PlanOptions& options,
                                       const Plan& plan, int wanted) {
  std::vector<std::string> warnings;
  const Calibration& calibration = session.calibration();
  if (std::ssize(plan.sets.front()) < wanted) {
    warnings.push_back(
        fmt::format("only {} left to run", counted(std::ssize(plan.sets.front()), "task")));
  }
  if (plan.until && plan.until->half_width > *options.until) {
    warnings.push_back(
        why_out_of_reach(session, *options.until, options.level)
            .value_or(fmt::format("the tasks that are left would reach only about ±{:.1f} points",
                                  100 * plan.until->half_width)));
  }
  if (session.options().per_dollar && calibration.task_costs().empty()) {
    warnings.emplace_back("the calibration knows no costs, so tasks were not chosen per dollar");
  }
  if (plan.selection == Selection::fisher && !calibration.model->chooses(Selection::fisher)) {
    warnings.push_back(fmt::format(
        "the method '{}' has no Fisher information, so the tasks are a stratified sample",
        calibration.method));
  }
  return warnings;
}

}  // namespace

Plan plan_tasks(const Session& session, const PlanOptions& options) {
  const Calibration& calibration = session.calibration();
  Plan plan{.benchmark = calibration.benchmark,
            .selection = session.options().selection,
            .edition = calibration.edition};
  // Throws where the runs so far follow another seed's plan.
  if (session.options().guarantee) std::ignore = session.estimate(options.level);
  if (options.until) plan.until = forecast_until(session, *options.until, options.level);
  const int count = options.count.value_or(plan.until ? plan.until->more_tasks : usual_plan_size);
  if (count < 0) fail("the number of tasks is {}, but must be 0 or more", count);

  if (options.mini && (options.until || options.rotate > 1 || session.options().guarantee ||
                       !session.runs().empty()))
    fail("{} takes a number of tasks, and no results, goal, rotation or guarantee",
         option_name("mini"));
  const std::vector<std::vector<int>> sets = options.mini
                                                 ? std::vector(1, fair_subset(session, count))
                                                 : plan_rotation(session, count, options.rotate);
  for (const std::vector<int>& set : sets) {
    std::vector<std::string>& ids = plan.sets.emplace_back();
    for (const int task : set) ids.push_back(calibration.tasks[task].id);
  }
  if (const std::vector<double> costs = expected_costs(session); !costs.empty()) {
    plan.cost_usd = 0;
    for (const int task : sets.front()) *plan.cost_usd += costs[task];
  }
  if (session.options().guarantee) plan.probabilities = draw_probabilities(session, sets.front());
  plan.prior = session.options().target.prior;
  plan.warnings = plan_warnings(session, options, plan, count);
  if (const double overlap = largest_overlap(sets); overlap > 0) {
    plan.warnings.push_back(
        fmt::format("too few tasks are left for separate sets: up to {:.0f}% of one are in another",
                    100 * overlap));
  }
  return plan;
}

}  // namespace fewrun
