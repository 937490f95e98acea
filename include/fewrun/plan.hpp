#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "fewrun/session.hpp"
#include "fewrun/task_flags.hpp"

// Choosing the tasks to run next, and forecasting what they will cost and how far they will narrow
// the interval.

namespace fewrun {

/// The interval's likely half-width after some more tasks, and the likely cost of running them.
struct Outlook {
  int more_tasks = 0;
  double half_width = 0;
  std::optional<double> cost_usd;
};

/// The likely cost of each task for this target: the references' costs, scaled by what the target's
/// own runs have cost. Empty where neither is known.
std::vector<double> expected_costs(const Session& session);

/// The outlook after each of these ascending numbers of further tasks. It stops short when the
/// tasks run out.
std::vector<Outlook> forecast(const Session& session, const std::vector<int>& more_tasks,
                              double level);

/// The outlook at the first number of tasks that brings the half-width down to `half_width`, or
/// with every task run if none does.
Outlook forecast_until(const Session& session, double half_width, double level);

/// Why one trial of every task will probably not bring the half-width down to `half_width`; unset
/// if it will.
std::optional<std::string> why_out_of_reach(const Session& session, double half_width,
                                            double level);

inline constexpr int usual_plan_size = 20;

struct PlanOptions {
  /// The number of tasks in a set. If unset, it is as many as `until` needs, or 20 without `until`.
  std::optional<int> count;
  std::optional<double> until;  ///< The half-width to reach, as a fraction.
  double level = 0.9;
  int rotate = 1;  ///< The number of sets. They are about equally informative and overlap little.
  /// Choose tasks whose plain mean is close to the full score, for use without fewrun.
  bool mini = false;
};

struct Plan {
  std::string benchmark;
  Selection selection = Selection::best;
  std::vector<std::vector<std::string>> sets;  ///< Task ids; one set unless rotating.
  std::optional<double> cost_usd;              ///< Of the first set.
  /// Under a guarantee, the probability with which each task was drawn; otherwise empty.
  std::vector<double> probabilities;
  std::optional<Outlook> until;  ///< What reaching `PlanOptions::until` will take, if it was set.
  std::vector<std::string> warnings;
  int edition = 0;  ///< As in `Calibration`.
  std::optional<ScorePrior> prior;
};

/// The tasks to run next, given what the session has been told.
Plan plan_tasks(const Session& session, const PlanOptions& options = {});

namespace report {

/// `flags` holds a harness's flags for each of the plan's sets, or nothing.
Json plan_json(const Plan& plan, std::span<const TaskFlags> flags = {});

/// "±3.0 points will probably take 85 more tasks, for about $160."
std::string until_text(const Outlook& outlook);

}  // namespace report

}  // namespace fewrun
