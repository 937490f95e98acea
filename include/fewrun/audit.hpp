#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "fewrun/calibration.hpp"
#include "fewrun/proxy_calibration.hpp"

namespace fewrun {

struct AuditOptions {
  /// Tasks for each estimate. Unset: 20, at most half of the tasks; or a proxy's own budget.
  std::optional<int> count;
  double level = 0.9;
  /// The chance that an audit of a sound calibration asks for a refit, over all of its tests.
  double false_alarms = 0.05;
  std::uint64_t seed = 0;
};

struct AuditedSystem {
  SystemInfo system;
  double truth = 0;
  double score = 0;
  double low = 0;
  double high = 1;

  [[nodiscard]] bool covered() const { return covers(low, high, truth); }
};

struct AuditGroup {
  std::string by;  ///< "all", "family", "harness" or "date".
  std::string name;
  int systems = 0;
  double mae = 0;
  double bias = 0;  ///< Estimate less truth.
  double coverage = 0;
  bool biased = false;
  bool under_covered = false;
};

struct DriftedTask {
  std::string benchmark;
  std::string task;
  double expected = 0;  ///< Of the new systems, given how strong they are.
  double observed = 0;
  double p_value = 0;
};

struct Audit {
  std::string benchmark;
  bool proxy = false;
  int budget = 0;
  double level = 0;
  std::vector<AuditedSystem> systems;
  int references_left_out = 0;
  AuditGroup overall;
  std::vector<AuditGroup> groups;
  int tasks_checked = 0;
  std::vector<DriftedTask> drifted;  ///< Surest first.
  std::vector<std::string> reasons;  ///< To refit; none if the calibration stands.
  std::vector<std::string> warnings;
};

/// Both throw where no system is new and ran over 90% of the tasks. `benchmarks` may hold others
/// besides the calibration's; for a proxy it must also hold the systems' source scores.
Audit audit(const std::shared_ptr<const Calibration>& calibration,
            std::span<const References> benchmarks, const AuditOptions& options = {});
Audit audit(const ProxyCalibration& calibration, std::span<const References> benchmarks,
            const AuditOptions& options = {});

namespace report {

Json audit_json(const Audit& audit);
std::string audit_text(const Audit& audit);

}  // namespace report

}  // namespace fewrun
