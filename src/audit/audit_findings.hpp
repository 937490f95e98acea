#pragma once

#include <span>
#include <vector>

#include "audit/drift.hpp"
#include "fewrun/audit.hpp"

// The part of an audit that both kinds of calibration share. Half of the false alarms allowed go
// to the tasks, a quarter to the systems as a whole, and a quarter to all the groups together.

namespace fewrun {

/// The systems of `benchmark` that were not references and ran over 90% of `tasks`. Notes the
/// others in `audit`, and throws where none is left.
std::vector<int> systems_to_audit(const References& benchmark, int tasks,
                                  std::span<const SystemInfo> references, Audit& audit);

/// Fills in `overall` and `groups` from `audit.systems`, and adds any reasons to refit.
void judge_audited_systems(const AuditOptions& options, Audit& audit);

/// Fills in `drifted`, and adds any reason to refit. `tasks` names the entries of `evidence`.
void judge_audited_tasks(std::span<const DriftEvidence> evidence,
                         std::span<const DriftedTask> tasks, const AuditOptions& options,
                         Audit& audit);

}  // namespace fewrun
