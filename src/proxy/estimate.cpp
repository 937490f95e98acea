#include "fewrun/proxy.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "core/names.hpp"
#include "fewrun/error.hpp"
#include "fewrun/parallel.hpp"
#include "fewrun/plan.hpp"
#include "proxy/pace/data.hpp"
#include "proxy/pace/forecaster.hpp"
#include "proxy/pace/pool.hpp"
#include "proxy/pace/training.hpp"
#include "proxy/skill.hpp"
#include "proxy/table.hpp"

namespace fewrun {
namespace {

/// The default count: the budget if the candidate ran at least 90% of each benchmark that it
/// touched, and otherwise all that it ran.
int instances_to_use(const ProxyCalibration& calibration, std::span<const int> observed) {
  const std::vector<int>& benchmark = calibration.table.data.benchmark;
  std::map<int, int> run_by_source;
  for (const int instance : observed) ++run_by_source[benchmark[instance]];
  const bool whole_benchmarks = std::ranges::all_of(run_by_source, [&](const auto& run) {
    return run.second >=
           nearly_all_tasks * std::ssize(std::ranges::equal_range(benchmark, run.first));
  });
  return whole_benchmarks ? calibration.budget : static_cast<int>(observed.size());
}

/// Whether the candidate's mean on these instances lies outside the range of the references' means.
bool beyond_references(const pace::Pool& pool, const std::vector<int>& instances,
                       const Eigen::RowVectorXd& scores) {
  const Eigen::VectorXd means = pool.filled(instances).rowwise().mean();
  const double mean = pace::snapped(scores(instances).mean());
  return mean < pace::snapped(means.minCoeff()) || mean > pace::snapped(means.maxCoeff());
}

void add_proxy_warnings(const ProxyCalibration& calibration, bool beyond, ProxyEstimate& estimate) {
  std::vector<std::string>& warnings = estimate.warnings;
  if (estimate.instances_used < calibration.budget) {
    warnings.push_back(
        fmt::format("based on {}, where the proxy was fitted for {}; the interval allows for that",
                    counted(estimate.instances_used, "instance"), calibration.budget));
  }
  if (beyond) {
    warnings.emplace_back(
        "its mean on these instances is outside the range of the references, so the forecast is an "
        "extrapolation and the interval may be too narrow");
  }
  if (std::ranges::contains(calibration.table.systems, estimate.system.name, &SystemInfo::name)) {
    warnings.emplace_back("it is one of the references, so this is a fit and not a forecast");
  }
  if (const auto warning = estimate.skill.warning()) warnings.push_back(*warning);
}

std::vector<ProxyPreference> preferences_over(const ProxyTable& table,
                                              const Eigen::RowVectorXd& probabilities) {
  std::vector<ProxyPreference> preferences;
  preferences.reserve(table.systems.size());
  for (int system = 0; system < table.systems.size(); ++system) {
    preferences.push_back(
        {table.systems[system].name, table.data.labels.score[system], probabilities[system]});
  }
  std::ranges::stable_sort(preferences, std::greater(), &ProxyPreference::reference_score);
  return preferences;
}

[[noreturn]] void refuse_unscored(const ProxyTable& table, const ProxyCandidate& candidate) {
  std::vector<std::string> sources;
  for (const ProxySource& source : table.sources) sources.push_back(source.benchmark);
  fail(
      "the results hold no instance that tells the proxy's references apart; its sources are "
      "{}{}{}",
      fmt::join(sources, ", "), candidate.warnings.empty() ? "" : "; ",
      fmt::join(candidate.warnings, "; "));
}

}  // namespace

std::vector<ProxyEstimate> estimate_by_proxy(const ProxyCalibration& calibration,
                                             std::span<const ProxyCandidate> candidates,
                                             const ProxyEstimateOptions& options) {
  if (options.count && *options.count < 1) {
    fail("the number of instances is {}, but must be 1 or more", *options.count);
  }
  const ProxyTable& table = calibration.table;
  const pace::Training training = training_of(calibration);
  pace::Data new_systems{.sources = Eigen::MatrixXd(candidates.size(), table.instances.size())};
  std::vector<int> rows(candidates.size());
  std::iota(rows.begin(), rows.end(), 0);
  for (const int row : rows) new_systems.sources.row(row) = candidates[row].scores;
  const std::vector<pace::Cohort> cohorts = pace::cohorts(new_systems, rows);

  std::vector<ProxyEstimate> estimates(candidates.size());
  parallel_for(static_cast<int>(cohorts.size()), [&](int index) {
    const auto& [members, observed] = cohorts[index];
    if (training.pool.informative(observed).empty()) refuse_unscored(table, candidates[members[0]]);
    const pace::Forecaster forecaster =
        forecaster_of(calibration, training, observed,
                      options.count.value_or(instances_to_use(calibration, observed)));
    const std::vector<int>& used = forecaster.choice().instances;
    const Eigen::MatrixXd probabilities =
        forecaster.preferences(new_systems.sources(members, Eigen::placeholders::all))
            .probabilities;
    for (int member = 0; member < members.size(); ++member) {
      const ProxyCandidate& candidate = candidates[members[member]];
      const pace::Forecast forecast = forecaster.forecast(candidate.scores);
      const auto [low, high] = proxy_interval(forecast, options.level);
      ProxyEstimate& estimate = estimates[members[member]] = {
          .target = table.target,
          .system = candidate.system,
          .forecast = forecast,
          .low = low,
          .high = high,
          .level = options.level,
          .instances_used = static_cast<int>(used.size()),
          .instances_run = static_cast<int>(observed.size()),
          .rank = 1 + static_cast<int>((training.pool.target().array() > forecast.score).count()),
          .rank_of = 1 + static_cast<int>(table.systems.size()),
          .skill = measure_proxy_skill(forecaster.errors()),
          .preferences = preferences_over(table, probabilities.row(member)),
          .warnings = candidate.warnings,
          .method = calibration.method};
      add_proxy_warnings(calibration, beyond_references(training.pool, used, candidate.scores),
                         estimate);
    }
  });
  return estimates;
}

ProxyEstimate estimate_by_proxy(const ProxyCalibration& calibration, const TargetRuns& target,
                                const ProxyEstimateOptions& options) {
  const ProxyCandidate candidate = proxy_candidate(calibration.table, target);
  return estimate_by_proxy(calibration, std::span(&candidate, 1), options).front();
}

std::vector<std::string> drop_unscored_candidates(const ProxyCalibration& calibration,
                                                  std::vector<ProxyCandidate>& candidates) {
  const pace::Pool pool = pool_of(calibration);
  const auto unscored = [&](const ProxyCandidate& candidate) {
    return pool.informative(pace::observed_instances(candidate.scores)).empty();
  };
  std::vector<std::string> names;
  for (const ProxyCandidate& candidate : candidates) {
    if (unscored(candidate)) names.push_back(candidate.system.name);
  }
  if (names.empty()) return {};
  if (names.size() == candidates.size()) refuse_unscored(calibration.table, candidates.front());
  std::erase_if(candidates, unscored);
  return {fmt::format("left out, for running none of the proxy's instances: {}",
                      fmt::join(names, ", "))};
}

}  // namespace fewrun
