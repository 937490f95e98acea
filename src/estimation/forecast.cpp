#include "fewrun/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "estimation/typical_future.hpp"
#include "fewrun/error.hpp"
#include "math/distributions.hpp"

namespace fewrun {

std::vector<double> expected_costs(const Session& session) {
  const Calibration& calibration = session.calibration();
  std::vector<double> costs = calibration.task_costs();
  double spent = 0;
  double typical = 0;
  for (const Run& run : session.runs()) {
    if (!run.score || !(run.cost_usd > 0)) continue;
    spent += *run.cost_usd;
    typical += costs.empty() ? 1 : costs[calibration.task_index(run.task)];
  }
  if (typical == 0) return costs;
  costs.resize(calibration.tasks.size(), 1);
  for (double& cost : costs) cost *= spent / typical;
  return costs;
}

std::vector<Outlook> forecast(const Session& session, const std::vector<int>& more_tasks,
                              double level) {
  TypicalFuture future(session, level);
  const double now = future.outlook().half_width;
  std::vector<Outlook> outlooks;
  for (const int count : more_tasks) {
    if (future.advance(count - future.outlook().more_tasks)) outlooks.push_back(future.outlook());
  }
  // One future is played out, so its widths wander. A dip is not promised, and a rise is not
  // expected.
  for (double later = 0; Outlook& outlook : std::views::reverse(outlooks))
    outlook.half_width = later = std::min(std::max(outlook.half_width, later), now);
  return outlooks;
}

Outlook forecast_until(const Session& session, double half_width, double level) {
  TypicalFuture future(session, level);
  while (future.outlook().half_width > half_width &&
         future.advance(1 + future.outlook().more_tasks / 25)) {
  }
  return future.outlook();
}

std::optional<std::string> why_out_of_reach(const Session& session, double half_width,
                                            double level) {
  // Playing out a whole pass takes time, and is needless for a width far above the rerun noise.
  if (half_width > 2 * two_sided_z(level) * session.rerun_noise().sd) return std::nullopt;
  const double reached = forecast_until(session, half_width, level).half_width;
  if (reached <= half_width) return std::nullopt;
  return fmt::format(
      "reruns differ, so even {} would reach only about ±{:.1f} points; more trials narrow that "
      "(`fewrun run --max-trials`), or give {} if the agent never varies",
      session.options().max_trials > 1
          ? fmt::format("{} trials of every task", session.options().max_trials)
          : "one trial of every task",
      100 * reached, option_name("deterministic"));
}

}  // namespace fewrun
