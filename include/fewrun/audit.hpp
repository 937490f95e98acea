#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "fewrun/calibration.hpp"
#include "fewrun/proxy_calibration.hpp"

// Checking whether a calibration has gone stale, against systems that have since run the benchmark
// in full. docs/model.md describes the tests.

namespace fewrun {

struct AuditOptions {
  /// The number of tasks behind each estimate. If unset, it is 20 or half of the tasks, whichever
  /// is fewer, or a proxy's own budget.
  std::optional<int> count;
  double level = 0.9;
  /// The chance that an audit of a sound calibration asks for a refit, over all of its tests.
  double false_alarms = 0.05;
  std::uint64_t seed = 0;
};

/// A new system's estimate and interval, beside its full score.
struct AuditedSystem {
  SystemInfo system;
  double truth = 0;
  double score = 0;
  double low = 0;
  double high = 1;

  [[nodiscard]] bool covered() const { return covers(low, high, truth); }
};

/// The accuracy of the estimates for one group of new systems, and the tests that it fails.
struct AuditGroup {
  std::string by;  ///< "all", "family", "harness" or "date".
  std::string name;
  int systems = 0;
  double mae = 0;
  double bias = 0;  ///< The mean of estimate minus truth.
  double coverage = 0;
  bool biased = false;
  bool under_covered = false;
};

/// A task whose difficulty has changed since the calibration was fitted.
struct DriftedTask {
  std::string benchmark;
  std::string task;
  double expected = 0;  ///< The new systems' expected mean score on it, given their abilities.
  double observed = 0;
  double p_value = 0;
};

/// A task that probably no longer measures skill.
struct SuspectTask {
  enum class Cause {
    broken,     ///< Hardly any system passes, although many should.
    leaked,     ///< Nearly all pass, although many should not.
    random,     ///< It is passed about half of the time, whatever the system.
    saturated,  ///< It is sound, but all strong systems pass it.
  };

  std::string task;
  Cause cause = Cause::broken;
  double expected = 0;  ///< As in `DriftedTask`.
  double observed = 0;
  std::string reason;
};

std::string_view cause_name(SuspectTask::Cause cause);

struct Audit {
  std::string benchmark;
  bool proxy = false;
  int budget = 0;
  double level = 0;
  std::vector<AuditedSystem> systems;
  int references_left_out = 0;  ///< Systems skipped because the calibration was fitted to them.
  AuditGroup overall;
  std::vector<AuditGroup> groups;
  int tasks_checked = 0;
  std::vector<DriftedTask> drifted;  ///< Smallest p-value first.
  std::vector<std::string> reasons;  ///< Reasons to refit; empty if no test failed.
  std::vector<std::string> warnings;
  int edition = 0;      ///< As in `Calibration`.
  std::string refresh;  ///< The command that takes in the new runs; set by the caller.
  std::vector<SuspectTask> suspects;  ///< By cause, and then the surest first.
  /// The commands that retire the faulty tasks, and the saturated ones; set by the caller.
  std::string retire;
  std::string retire_saturated;
};

/// Both overloads throw unless some system that is not a reference ran over 90% of the tasks.
/// `benchmarks` may hold other benchmarks besides the calibration's; for a proxy it must also hold
/// the systems' source scores.
Audit audit(const std::shared_ptr<const Calibration>& calibration,
            std::span<const References> benchmarks, const AuditOptions& options = {});
Audit audit(const ProxyCalibration& calibration, std::span<const References> benchmarks,
            const AuditOptions& options = {});

namespace report {

Json audit_json(const Audit& audit);
std::string audit_text(const Audit& audit);

}  // namespace report

}  // namespace fewrun
