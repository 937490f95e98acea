#pragma once

#include <span>
#include <vector>

#include "audit/drift.hpp"
#include "fewrun/audit.hpp"

// The tests that audits of ordinary and proxy calibrations share.
//
// `AuditOptions::false_alarms` is split between them: half for task drift, a quarter for all new
// systems together, and a quarter divided equally among the groups. Each group spends half of its
// share on a z-test for bias and half on a binomial test of coverage. Both treat systems as
// independent, so many near-copies of one system can raise a false alarm.

namespace fewrun {

/// The systems of `benchmark` that were not references and ran over 90% of `tasks`. It records the
/// others in `audit`, and throws if none is left.
std::vector<int> systems_to_audit(const References& benchmark, int tasks,
                                  std::span<const SystemInfo> references, Audit& audit);

/// Fills in `overall` and `groups` from `audit.systems`, and adds any reasons to refit.
void judge_audited_systems(const AuditOptions& options, Audit& audit);

/// Fills in `drifted`, and adds any reason to refit. `tasks` names the entries of `evidence`.
void judge_audited_tasks(std::span<const DriftEvidence> evidence,
                         std::span<const DriftedTask> tasks, const AuditOptions& options,
                         Audit& audit);

}  // namespace fewrun
