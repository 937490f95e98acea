#include "fewrun/audit.hpp"

#include <fmt/format.h>

#include <ranges>

#include "core/names.hpp"
#include "fewrun/terminal.hpp"
#include "report/figures.hpp"

namespace fewrun::report {
namespace {

Json audit_group_json(const AuditGroup& group) {
  return {{"by", group.by},           {"name", group.name},
          {"systems", group.systems}, {"mae", group.mae},
          {"bias", group.bias},       {"coverage", group.coverage},
          {"biased", group.biased},   {"under_covered", group.under_covered}};
}

std::vector<std::string> audit_group_row(const AuditGroup& group) {
  return {group.by == "all" ? "all" : group.by + " " + group.name,
          std::to_string(group.systems),
          points(group.mae),
          fmt::format("{:+.1f}", 100 * group.bias),
          fmt::format("{:.2f}", group.coverage),
          fmt::format("{}{}{}", group.biased ? "biased" : "",
                      group.biased && group.under_covered ? ", " : "",
                      group.under_covered ? "intervals too narrow" : "")};
}

std::string drifted_text(const Audit& audit) {
  constexpr int most_shown = 10;
  if (audit.drifted.empty()) return "";
  TextRows rows{{"drifted", "expected", "observed"}};
  for (const DriftedTask& task : audit.drifted | std::views::take(most_shown)) {
    rows.push_back({audit.proxy ? task.benchmark + ":" + task.task : task.task,
                    percent(task.expected), percent(task.observed)});
  }
  const auto more = std::ssize(audit.drifted) - most_shown;
  return columns(rows) + (more > 0 ? fmt::format("and {} more; --json lists all\n\n", more) : "\n");
}

std::string suspects_text(const Audit& audit) {
  TextRows rows{{"suspect", "probably", "because"}};
  long saturated = 0;
  for (const SuspectTask& one : audit.suspects) {
    if (one.cause == SuspectTask::Cause::saturated)
      ++saturated;
    else
      rows.push_back({one.task, std::string(cause_name(one.cause)), one.reason});
  }
  std::string text;
  if (rows.size() > 1) {
    text = columns(rows) + "\n";
    if (!audit.retire.empty())
      text += "Read those tasks' logs. To retire them:\n  " + audit.retire + "\n\n";
  }
  if (saturated == 0) return text;
  constexpr long most_listed = 12;
  text += fmt::format("Saturated: {} of {}, since {}.\n", saturated,
                      counted(audit.tasks_checked, "task"), audit.suspects.back().reason);
  if (audit.retire_saturated.empty()) return text + "\n";
  return text +
         (saturated > most_listed
              ? "--json lists them, and its retire_saturated is the command that retires them.\n\n"
              : "To retire them:\n  " + audit.retire_saturated + "\n\n");
}

Json command_json(const std::string& command) { return command.empty() ? Json() : Json(command); }

}  // namespace

Json audit_json(const Audit& audit) {
  Json json = audit_group_json(audit.overall);
  json.erase("by");
  json.erase("name");
  json.update({{"benchmark", audit.benchmark},
               {"edition", edition_json(audit.edition)},
               {"refresh", command_json(audit.refresh)},
               {"retire", command_json(audit.retire)},
               {"retire_saturated", command_json(audit.retire_saturated)},
               {"suspect_tasks", Json::array()},
               {"proxy", audit.proxy},
               {"budget", audit.budget},
               {"level", audit.level},
               {"references_left_out", audit.references_left_out},
               {"tasks_checked", audit.tasks_checked},
               {"groups", Json::array()},
               {"drifted", Json::array()},
               {"predictions", Json::array()},
               {"refit", !audit.reasons.empty()},
               {"reasons", audit.reasons},
               {"warnings", audit.warnings}});
  for (const AuditGroup& group : audit.groups) json["groups"].push_back(audit_group_json(group));
  for (const DriftedTask& task : audit.drifted) {
    json["drifted"].push_back({{"benchmark", task.benchmark},
                               {"task", task.task},
                               {"expected", task.expected},
                               {"observed", task.observed},
                               {"p_value", task.p_value}});
  }
  for (const auto& [task, cause, expected, observed, reason] : audit.suspects) {
    json["suspect_tasks"].push_back({{"task", task},
                                     {"cause", cause_name(cause)},
                                     {"expected", expected},
                                     {"observed", observed},
                                     {"reason", reason}});
  }
  for (const AuditedSystem& system : audit.systems) {
    json["predictions"].push_back({{"system", system.system.name},
                                   {"truth", system.truth},
                                   {"score", system.score},
                                   {"low", system.low},
                                   {"high", system.high}});
  }
  return json;
}

std::string audit_text(const Audit& audit) {
  const std::string_view unit = audit.proxy ? "instance" : "task";
  TextRows rows{{"group", "systems", "error", "bias", "coverage", ""},
                audit_group_row(audit.overall)};
  for (const AuditGroup& group : audit.groups) rows.push_back(audit_group_row(group));
  std::string verdict = audit.reasons.empty()
                            ? fmt::format(
                                  "No need to refit: no fault found, and none of {} has "
                                  "drifted.\n",
                                  counted(audit.tasks_checked, unit))
                            : "Refit:\n";
  for (const std::string& reason : audit.reasons) verdict += "  " + reason + "\n";
  if (!audit.refresh.empty()) verdict += "\nTo take in the new runs:\n  " + audit.refresh + "\n";
  return fmt::format(
      "{}{}{}, each estimated from {}; {} left out\n\n{}"
      "Error and bias are in points, and coverage is that of the {:g}% interval.\n\n{}{}",
      audit.benchmark, audit.benchmark.empty() ? "" : ": ",
      counted(audit.overall.systems, "new system"), counted(audit.budget, unit),
      counted(audit.references_left_out, "reference"), columns(rows), 100 * audit.level,
      drifted_text(audit) + suspects_text(audit), verdict);
}

}  // namespace fewrun::report
