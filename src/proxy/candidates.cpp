#include "fewrun/proxy.hpp"

#include <fmt/ranges.h>

#include <map>
#include <set>

#include "core/names.hpp"
#include "core/run_table.hpp"
#include "fewrun/error.hpp"
#include "proxy/table.hpp"

namespace fewrun {
namespace {

class CandidateTally {
 public:
  CandidateTally(const ProxyTable& table, SystemInfo system)
      : table_(table),
        system_(std::move(system)),
        totals_(Eigen::RowVectorXd::Zero(table.data.instances())),
        trials_(totals_) {}

  void add(const std::string& benchmark, const std::string& id, double score) {
    if (!(score >= 0 && score <= 1)) {
      fail("instance '{}': the score is {}, but must lie between 0 and 1", id, score);
    }
    const std::optional<int> source = table_.find_source(benchmark);
    if (!source && !benchmark.empty() && benchmark != default_benchmark) {
      if (!names_match(benchmark, table_.target)) other_benchmarks_.insert(benchmark);
      return;
    }
    const auto match = [&](const std::string& spelled) {
      return source ? table_.find_instance(*source, spelled) : only_match(spelled);
    };
    const std::optional<int> instance =
        match(id).or_else([&] { return match(std::string(without_zero_decimal(id))); });
    if (!instance) {
      unknown_.insert(source ? benchmark + ":" + id : id);
      return;
    }
    totals_[*instance] += score;
    ++trials_[*instance];
  }

  [[nodiscard]] ProxyCandidate finish() const {
    // Where there is no trial, 0 / 0 gives the NaN that marks a missing score.
    ProxyCandidate candidate{.system = system_,
                             .scores = totals_.cwiseQuotient(trials_).unaryExpr(&stored_score)};
    if (!other_benchmarks_.empty()) {
      candidate.warnings.push_back(fmt::format("ignored, as not among the proxy's sources: {}",
                                               fmt::join(other_benchmarks_, ", ")));
    }
    if (!unknown_.empty()) {
      candidate.warnings.push_back(fmt::format("ignored {} that the proxy lacks, such as '{}'",
                                               counted(std::ssize(unknown_), "instance"),
                                               *unknown_.begin()));
    }
    return candidate;
  }

 private:
  [[nodiscard]] std::optional<int> only_match(const std::string& id) const {
    std::optional<int> match;
    for (int source = 0; source < table_.sources.size(); ++source) {
      const std::optional<int> instance = table_.find_instance(source, id);
      if (instance && match) {
        fail("both {} and {} have an instance '{}'; say which in a `benchmark` column",
             table_.benchmark_of(*match), table_.benchmark_of(*instance), id);
      }
      if (instance) match = instance;
    }
    return match;
  }

  const ProxyTable& table_;
  SystemInfo system_;
  Eigen::RowVectorXd totals_;
  Eigen::RowVectorXd trials_;
  std::set<std::string> other_benchmarks_;
  std::set<std::string> unknown_;
};

}  // namespace

ProxyCandidate proxy_candidate(const ProxyTable& table, const TargetRuns& target) {
  CandidateTally tally(table, target.system);
  int broken = 0;
  for (const Run& run : target.runs) {
    if (run.score) tally.add(run.benchmark, run.task, *run.score);
    broken += run.score ? 0 : 1;
  }
  ProxyCandidate candidate = tally.finish();
  candidate.warnings.insert(candidate.warnings.begin(), target.warnings.begin(),
                            target.warnings.end());
  if (broken > 0) {
    candidate.warnings.push_back(
        fmt::format("{} without a score counted as missing", counted(broken, "run")));
  }
  return candidate;
}

std::vector<ProxyCandidate> proxy_candidates(const ProxyTable& table,
                                             std::span<const References> benchmarks) {
  std::map<std::string, CandidateTally> tallies;
  for (const References& benchmark : benchmarks) {
    for (int system = 0; system < benchmark.outcomes.systems(); ++system) {
      const SystemInfo& info = benchmark.systems[system];
      CandidateTally& tally = tallies.try_emplace(info.name, table, info).first->second;
      for (const Outcome& outcome : benchmark.outcomes.outcomes(system)) {
        tally.add(benchmark.benchmark, benchmark.tasks[outcome.task].id, outcome.score);
      }
    }
  }
  std::vector<ProxyCandidate> candidates;
  candidates.reserve(tallies.size());
  for (const auto& [name, tally] : tallies) candidates.push_back(tally.finish());
  return candidates;
}

}  // namespace fewrun
