#include "estimation/suite_parts.hpp"

#include <algorithm>

#include "model/joint/suite_mean.hpp"

namespace fewrun {

Estimate mean_of_suite(const Suite& suite, std::span<const Session> sessions,
                       std::span<const Estimate> estimates) {
  const SessionOptions& options = sessions.front().options();
  if (sessions.size() == 1) return weighted_mean({}, estimates, {});
  if (!options.guarantee) {
    std::vector<double> luck_sds;
    for (const Session& session : sessions) luck_sds.push_back(session.rerun_noise().sd);
    return weighted_mean(suite.shares(), estimates, luck_sds);
  }
  // A guarantee assumes nothing of how the errors go together, and so takes the worst case.
  if (!options.stops_early) return weighted_mean(suite.shares(), estimates, {}, 1);
  const double level = estimates.front().level;
  std::vector<Estimate> all_at_once;
  for (const Session& session : sessions)
    all_at_once.push_back(session.estimate(1 - (1 - level) / std::ssize(sessions)));
  Estimate mean = weighted_mean(suite.shares(), all_at_once, {}, 1);
  mean.level = level;
  return mean;
}

double aimed_half_width(const Suite& suite, std::span<const Estimate> estimates,
                        const Estimate& mean) {
  return (suite.aim == Aim::mean ? mean : std::ranges::max(estimates, {}, &Estimate::half_width))
      .half_width();
}

bool takes_judge(const Suite& suite, const Calibration& calibration) {
  return calibration.judge || std::ranges::none_of(suite.benchmarks, [](const SuiteBenchmark& one) {
           return one.calibration->judge.has_value();
         });
}

void add_warnings_of(const SuiteBenchmark& benchmark, std::span<const std::string> own,
                     std::vector<std::string>& warnings) {
  for (const std::string& warning : own)
    warnings.push_back(benchmark.name.empty() ? warning : benchmark.name + ": " + warning);
}

}  // namespace fewrun
