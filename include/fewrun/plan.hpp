#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "fewrun/session.hpp"
#include "fewrun/task_flags.hpp"

namespace fewrun {

/// What some more runs would probably buy.
struct Outlook {
  int more_tasks = 0;
  double half_width = 0;
  std::optional<double> cost_usd;
};

/// The likely cost of each task for this target: the references' costs, scaled by what the target's
/// own runs have cost. Empty where neither is known.
std::vector<double> expected_costs(const Session& session);

/// The outlook after each of these ascending numbers of further tasks, as far as tasks are left.
std::vector<Outlook> forecast(const Session& session, const std::vector<int>& more_tasks,
                              double level);

/// The outlook at the first number of tasks that brings the half-width down to `half_width`, or
/// with every task run if none does.
Outlook forecast_until(const Session& session, double half_width, double level);

struct PlanOptions {
  /// Unset: as many as `until` needs, or else 20.
  std::optional<int> count;
  std::optional<double> until;  ///< A half-width, as a fraction.
  double level = 0.9;
  int rotate = 1;  ///< This many near-equal sets with little overlap.
};

struct Plan {
  std::string benchmark;
  Selection selection = Selection::best;
  std::vector<std::vector<std::string>> sets;  ///< Task ids; one set unless rotating.
  std::optional<double> cost_usd;              ///< Of the first set.
  /// Under a guarantee, each task's probability at its draw.
  std::vector<double> probabilities;
  std::optional<Outlook> until;
  std::vector<std::string> warnings;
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
