#include <algorithm>
#include <cmath>

#include "audit/audit_findings.hpp"
#include "fewrun/proxy.hpp"
#include "proxy/pace/data.hpp"
#include "proxy/pace/pool.hpp"
#include "proxy/pace/selection.hpp"
#include "proxy/table.hpp"

namespace fewrun {
namespace {

/// The chances sigmoid(log_odds + ability), at the ability where they sum to `total`.
Eigen::ArrayXd rasch_chances(const Eigen::ArrayXd& log_odds, double total) {
  Eigen::ArrayXd chances;
  double ability = 0;
  for (int halving = 0; halving < 16; ++halving) {
    chances = 1 / (1 + (-log_odds - ability).exp());
    ability += std::copysign(std::ldexp(4.0, -halving), total - chances.sum());
  }
  return chances;
}

/// Checks the planned instances, since those are the ones that get published and trained on.
void audit_instance_drift(const ProxyCalibration& calibration,
                          std::span<const ProxyCandidate> candidates, const AuditOptions& options,
                          Audit& audit) {
  const ProxyTable& table = calibration.table;
  const auto seen = table.data.sources.array().isFinite();
  const Eigen::ArrayXd counts = seen.cast<double>().colwise().sum();
  const Eigen::ArrayXd totals = seen.select(table.data.sources, 0).colwise().sum();
  const Eigen::ArrayXd log_odds = ((totals + 0.5) / (counts - totals + 0.5)).log();

  const std::vector<int> planned =
      selector_of(calibration)
          .choose(pool_of(calibration), table.all_instances(), audit.budget)
          .instances;
  std::vector<DriftEvidence> evidence;
  std::vector<DriftedTask> names;
  for (const int instance : planned) {
    evidence.push_back({totals[instance] / counts[instance], counts[instance]});
    names.push_back({table.benchmark_of(instance), table.instances[instance].id});
  }
  for (const ProxyCandidate& candidate : candidates) {
    const std::vector<int> observed = pace::observed_instances(candidate.scores);
    const Eigen::ArrayXd chances =
        rasch_chances(log_odds(observed), candidate.scores(observed).sum());
    for (std::size_t at = 0; at < planned.size(); ++at) {
      if (std::isnan(candidate.scores[planned[at]])) continue;
      const auto place = std::ranges::lower_bound(observed, planned[at]) - observed.begin();
      evidence[at].expected.push_back(chances[place]);
      evidence[at].observed.push_back(candidate.scores[planned[at]]);
    }
  }
  judge_audited_tasks(evidence, names, options, audit);
}

}  // namespace

Audit audit(const ProxyCalibration& calibration, std::span<const References> benchmarks,
            const AuditOptions& options) {
  const ProxyTable& table = calibration.table;
  Audit result{.benchmark = table.target,
               .proxy = true,
               .budget = options.count.value_or(calibration.budget),
               .level = options.level};
  const References& target = benchmark_named(benchmarks, table.target);

  const References full =
      target.select(systems_to_audit(target, table.target_tasks, table.systems, result));
  const auto row_of = [&](const SystemInfo& system) {
    return static_cast<int>(std::ranges::find(full.systems, system.name, &SystemInfo::name) -
                            full.systems.begin());
  };

  std::vector<ProxyCandidate> candidates = proxy_candidates(table, benchmarks);
  std::erase_if(candidates, [&](const ProxyCandidate& candidate) {
    return row_of(candidate.system) == full.systems.size();
  });
  std::ranges::move(drop_unscored_candidates(calibration, candidates),
                    std::back_inserter(result.warnings));
  for (const ProxyEstimate& estimate :
       estimate_by_proxy(calibration, candidates, {options.count, options.level})) {
    const int row = row_of(estimate.system);
    result.systems.push_back({full.systems[row], *full.outcomes.mean_score(row),
                              estimate.forecast.score, estimate.low, estimate.high});
  }
  judge_audited_systems(options, result);
  audit_instance_drift(calibration, candidates, options, result);
  return result;
}

}  // namespace fewrun
