#include "live/workload.hpp"

#include <algorithm>
#include <cctype>

#include "methods/method.hpp"

namespace fewrun::live {

Benchmark benchmark_to_run(const Calibration& calibration, const LoopOptions& options,
                           std::string name, std::optional<double> cost_per_task) {
  Benchmark benchmark{&calibration, std::move(name),
                      cost_per_task ? cost_per_task : options.cost_per_task, options.scoring};
  benchmark.scoring.with_traces = calibration.model->reads_traces();
  benchmark.scoring.numbers.insert_range(benchmark.scoring.numbers.begin(),
                                         calibration.model->numbers());
  return benchmark;
}

std::vector<Setting> settings_of(const SystemCommand& system, const Benchmark& benchmark) {
  std::vector<Setting> settings{
      {"{benchmark}", "FEWRUN_BENCHMARK",
       benchmark.name.empty() ? benchmark.calibration->benchmark : benchmark.name}};
  if (system.is_candidate) settings.push_back({"{candidate}", "FEWRUN_CANDIDATE", system.system});
  for (const auto& [factor, level] : system.levels) {
    std::string variable = "FEWRUN_FACTOR_";
    for (const unsigned char letter : factor)
      variable += letter == '-' ? '_' : static_cast<char>(std::toupper(letter));
    settings.push_back({"{" + factor + "}", variable, level});
  }
  return settings;
}

}  // namespace fewrun::live
