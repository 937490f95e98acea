#include <algorithm>
#include <map>
#include <ranges>

#include "compare/study_estimates.hpp"
#include "core/names.hpp"
#include "estimation/suite_parts.hpp"
#include "fewrun/error.hpp"
#include "fewrun/rank.hpp"
#include "math/distributions.hpp"
#include "model/joint/suite_mean.hpp"

namespace fewrun {
namespace {

/// Leaves each benchmark with the same systems, in the order of their names.
void keep_systems_on_all(const Suite& suite, std::span<std::vector<NamedSession>> sessions,
                         std::vector<std::string>& warnings) {
  std::map<std::string, std::set<std::string>> lacking;
  for (const NamedSession& one : sessions | std::views::join)
    lacking[one.system.name].insert_range(suite.benchmarks |
                                          std::views::transform(&SuiteBenchmark::name));
  for (const auto& [benchmark, own] : std::views::zip(suite.benchmarks, sessions)) {
    for (const NamedSession& one : own) lacking[one.system.name].erase(benchmark.name);
  }
  for (std::vector<NamedSession>& own : sessions) {
    std::erase_if(own, [&](const NamedSession& one) { return !lacking[one.system.name].empty(); });
    std::ranges::sort(own, {}, [](const NamedSession& one) { return one.system.name; });
  }
  if (sessions.front().empty()) {
    fail(
        "no system has a score on every benchmark: '{}' has none on {}. A system needs one name on "
        "all",
        lacking.begin()->first, abbreviated_list(lacking.begin()->second));
  }
  std::map<std::set<std::string>, std::set<std::string>> left_out;
  for (const auto& [system, benchmarks] : lacking) {
    if (!benchmarks.empty()) left_out[benchmarks].insert(system);
  }
  for (const auto& [benchmarks, systems] : left_out) {
    warnings.push_back(fmt::format("{}: left out, for want of a score on {}",
                                   abbreviated_list(systems), abbreviated_list(benchmarks)));
  }
}

}  // namespace

SuiteRanking rank_suite(const Suite& suite, std::span<const std::vector<TargetRuns>> results,
                        const RankOptions& options) {
  check_level(options.level);
  const std::vector<double> shares = suite.shares();
  SuiteRanking ranking{.suite = suite};
  std::vector<std::vector<NamedSession>> sessions;
  for (const auto& [benchmark, systems] : std::views::zip(suite.benchmarks, results)) {
    std::vector<std::string> warnings;
    sessions.push_back(
        sessions_of(benchmark.calibration, systems, options_in_study(options), warnings));
    add_warnings_of(benchmark, warnings, ranking.warnings);
  }
  keep_systems_on_all(suite, sessions, ranking.warnings);
  for (const NamedSession& one : sessions.front()) ranking.systems.push_back({one.system.name});

  Eigen::ArrayXXf draws = Eigen::ArrayXXf::Zero(ScoreDraws::count, std::ssize(ranking.systems));
  for (const auto& [benchmark, own, share] : std::views::zip(suite.benchmarks, sessions, shares)) {
    const Random random = Random(options.seed).fork(benchmark.name);
    const StudyEstimates estimates(own, Relation::candidates, options.level, Random(random).bits(),
                                   options.outcomes_only);
    add_warnings_of(benchmark, estimates.warnings(), ranking.warnings);
    // A study's draws come in the order of its scenarios, which no other benchmark shares.
    draws += static_cast<float>(share) *
             estimates.joint().mean_draws()(random.fork("order").permutation(ScoreDraws::count),
                                            Eigen::placeholders::all);
    for (auto [system, ranked] : std::views::zip(ranking.systems, ranked_systems(own, estimates)))
      system.benchmarks.push_back(std::move(ranked));
  }
  for (int at = 0; SuiteRanking::System& system : ranking.systems) {
    auto own_draws = draws.col(at++);
    std::vector<Estimate> estimates;
    std::vector<double> luck_sds;
    for (const RankedSystem& one : system.benchmarks) {
      estimates.push_back(one.estimate);
      luck_sds.push_back(one.session->rerun_noise().sd);
    }
    system.mean = weighted_mean(shares, estimates, luck_sds);
    // The draws took the benchmarks' errors as independent.
    const double widening = (system.mean.half_width() + 1e-9) /
                            (weighted_mean(shares, estimates, luck_sds, 0).half_width() + 1e-9);
    own_draws = static_cast<float>(system.mean.score) +
                static_cast<float>(widening) * (own_draws - own_draws.mean());
  }
  for (auto [system, chance] : std::views::zip(ranking.systems, chances_highest(draws)))
    system.chance_best = chance;
  std::ranges::stable_sort(ranking.systems, std::greater(),
                           [](const SuiteRanking::System& one) { return one.mean.score; });
  return ranking;
}

}  // namespace fewrun
