#include "fewrun/suite.hpp"

#include <cmath>
#include <ranges>
#include <set>

#include "core/names.hpp"
#include "estimation/suite_parts.hpp"
#include "fewrun/error.hpp"

namespace fewrun {
namespace {

SuiteEstimate with_mean(const Suite& suite, std::span<const Session> sessions,
                        std::vector<EstimateResult> results) {
  const std::vector estimates(std::from_range,
                              results | std::views::transform(&EstimateResult::estimate));
  Estimate mean = mean_of_suite(suite, sessions, estimates);
  for (const auto& [benchmark, estimate] : std::views::zip(suite.benchmarks, estimates))
    add_warnings_of(benchmark, estimate.warnings, mean.warnings);
  return {suite, std::move(results), std::move(mean)};
}

}  // namespace

std::vector<double> Suite::shares() const {
  constexpr std::size_t most = 100;
  if (benchmarks.empty() || benchmarks.size() > most)
    fail("a suite takes from 1 to {} benchmarks, and has {}", most, benchmarks.size());
  std::set<std::string> names;
  double total = 0;
  for (const SuiteBenchmark& one : benchmarks) {
    if (!names.insert(normalized_name(one.name)).second)
      fail("the suite has '{}' twice; a suite file can give each its own name", one.name);
    if (!(one.weight > 0 && std::isfinite(one.weight)))
      fail("the weight of '{}' is {}, but must exceed 0", one.name, one.weight);
    total += one.weight;
  }
  const auto share_of = [&](const SuiteBenchmark& one) { return one.weight / total; };
  return {std::from_range, benchmarks | std::views::transform(share_of)};
}

SuiteEstimate describe_suite(const Suite& suite, std::span<const Session> sessions, double level,
                             const Breakdown& breakdown) {
  std::vector<EstimateResult> results;
  for (const Session& session : sessions) {
    EstimateResult& result = results.emplace_back(describe_estimate(session, level, breakdown));
    if (sessions.size() > 1 && session.tasks_run() == 0)
      result.estimate.warnings.emplace_back("no run has a score, so its estimate is only a guess");
  }
  return with_mean(suite, sessions, std::move(results));
}

SuiteEstimate estimate_suite(const Suite& suite, std::span<Session> sessions,
                             std::span<const TargetRuns> results, double level,
                             const Breakdown& breakdown) {
  std::vector<EstimateResult> estimates;
  for (auto [benchmark, session, runs] : std::views::zip(suite.benchmarks, sessions, results)) {
    try {
      estimates.push_back(estimate_runs(session, runs, level, breakdown));
    } catch (const Error& error) {
      if (benchmark.name.empty()) throw;
      fail("{}: {}", benchmark.name, cause_text(error));
    }
  }
  return with_mean(suite, sessions, std::move(estimates));
}

}  // namespace fewrun
