#include "audit/audit_findings.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "core/lineage.hpp"
#include "core/names.hpp"
#include "fewrun/error.hpp"
#include "math/distributions.hpp"

namespace fewrun {
namespace {

// All of a calibration's estimates share its sampling error, so with enough new systems any
// calibration would fail a test of exact fit. A finding must therefore exceed these tolerances.
constexpr double tolerated_bias = 0.5;  // In standard deviations of an estimate.
constexpr double tolerated_undercoverage = 0.05;
constexpr double tolerated_drift = 0.1;

using AuditMembers = std::vector<const AuditedSystem*>;

AuditGroup judge_audit_group(AuditGroup group, const AuditMembers& members, double level,
                             double false_alarms) {
  group.systems = static_cast<int>(members.size());
  const double z = two_sided_z(level);
  std::vector<double> errors;
  int covered = 0;
  for (const AuditedSystem* member : members) {
    const double error = member->score - member->truth;
    group.mae += std::abs(error) / group.systems;
    group.bias += error / group.systems;
    covered += member->covered() ? 1 : 0;
    // Standardised errors are clipped, so that one outlier cannot make its group look biased.
    const double sd = std::max((member->high - member->low) / (2 * z), 1e-3);
    errors.push_back(std::clamp(error / sd, -3.0, 3.0));
  }
  group.coverage = static_cast<double>(covered) / group.systems;
  const double promised = std::max(level - tolerated_undercoverage, level / 2);
  group.biased = bias_p_value(errors, tolerated_bias) < false_alarms / 2;
  group.under_covered = binomial_lower_tail(covered, group.systems, promised) < false_alarms / 2;
  return group;
}

std::string quarter_of(const std::string& date) {
  if (!date_in_years(date)) return "";
  return fmt::format("{}-Q{}", date.substr(0, 4), (std::stoi(date.substr(5, 2)) + 2) / 3);
}

void add_audit_reasons(const AuditGroup& group, Audit& audit) {
  const std::string whose =
      group.by == "all" ? "the new systems" : fmt::format("{} {}", group.by, group.name);
  if (group.biased) {
    audit.reasons.push_back(fmt::format("estimates of {} are {:.1f} points too {}", whose,
                                        100 * std::abs(group.bias),
                                        group.bias > 0 ? "high" : "low"));
  }
  if (group.under_covered) {
    audit.reasons.push_back(fmt::format("the {:g}% interval held only {:.0f}% of {}",
                                        100 * audit.level, 100 * group.coverage, whose));
  }
}

}  // namespace

std::vector<int> systems_to_audit(const References& benchmark, int tasks,
                                  std::span<const SystemInfo> references, Audit& audit) {
  std::vector<int> kept;
  std::vector<std::string> partial;
  for (int system = 0; system < benchmark.systems.size(); ++system) {
    const std::string& name = benchmark.systems[system].name;
    if (std::ranges::contains(references, name, &SystemInfo::name)) {
      ++audit.references_left_out;
    } else if (benchmark.outcomes.tasks_run(system) > nearly_all_tasks * tasks) {
      kept.push_back(system);
    } else {
      partial.push_back(name);
    }
  }
  if (kept.empty()) {
    fail(
        "there is no new system to audit with: of {}, {} were references and {} ran at most 90% "
        "of the calibration's tasks",
        counted(std::ssize(benchmark.systems), "system"), audit.references_left_out,
        partial.size());
  }
  if (!partial.empty()) {
    audit.warnings.push_back(fmt::format("left out, for running at most 90% of the tasks: {}",
                                         fmt::join(partial, ", ")));
  }
  return kept;
}

void judge_audited_systems(const AuditOptions& options, Audit& audit) {
  if (!(options.false_alarms > 0 && options.false_alarms < 1)) {
    fail("the rate of false alarms is {}, but must lie between 0 and 1", options.false_alarms);
  }
  AuditMembers all;
  std::map<std::pair<std::string, std::string>, AuditMembers> groups;
  for (const AuditedSystem& member : audit.systems) {
    all.push_back(&member);
    groups[{"family", family_of(member.system)}].push_back(&member);
    groups[{"harness", member.system.harness}].push_back(&member);
    groups[{"date", quarter_of(member.system.date)}].push_back(&member);
  }
  std::erase_if(groups, [](const auto& group) { return group.first.second.empty(); });

  audit.overall = judge_audit_group({"all", "all"}, all, audit.level, options.false_alarms / 4);
  add_audit_reasons(audit.overall, audit);
  for (const auto& [key, members] : groups) {
    const AuditGroup& group = audit.groups.emplace_back(judge_audit_group(
        {key.first, key.second}, members, audit.level, options.false_alarms / 4 / groups.size()));
    if (members.size() < all.size()) add_audit_reasons(group, audit);
  }
  if (all.size() < 10) {
    audit.warnings.push_back(
        fmt::format("{} can reveal only a gross fault", counted(std::ssize(all), "new system")));
  }
}

void judge_audited_tasks(std::span<const DriftEvidence> evidence,
                         std::span<const DriftedTask> tasks, const AuditOptions& options,
                         Audit& audit) {
  const std::vector<Drift> drifts = task_drifts(evidence);
  std::vector<double> p_values(drifts.size());
  std::ranges::transform(drifts, p_values.begin(), &Drift::p_value);
  const std::vector<bool> found = benjamini_hochberg(p_values, options.false_alarms / 2);
  for (std::size_t index = 0; index < drifts.size(); ++index) {
    const auto& [expected, observed, p_value] = drifts[index];
    audit.tasks_checked += evidence[index].observed.empty() ? 0 : 1;
    if (!found[index] || std::abs(observed - expected) < tolerated_drift) continue;
    audit.drifted.push_back(
        {tasks[index].benchmark, tasks[index].task, expected, observed, p_value});
  }
  if (audit.drifted.empty()) return;
  std::ranges::stable_sort(audit.drifted, {}, &DriftedTask::p_value);
  audit.reasons.push_back(
      fmt::format("the difficulty of {} has drifted",
                  counted(std::ssize(audit.drifted), audit.proxy ? "instance" : "task")));
}

}  // namespace fewrun
