#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "fewrun/session.hpp"
#include "fewrun/sources.hpp"

namespace fewrun {

struct MappedSystem {
  ReferenceSummary reference;
  MapPoint position{};
};

using SystemMap = std::vector<MappedSystem>;

struct ShownTask {
  std::string id;
  std::optional<double> pass_rate;
  std::optional<double> cost_usd;
  /// Correlation of its score with the systems' scores on the other tasks. Only in a bank.
  std::optional<double> discrimination;
  bool reversed = false;  ///< Weaker systems do better on it, beyond what chance explains.
};

struct ShownBenchmark {
  std::string name;
  std::string version;
  BankCounts counts;
  /// Those with a score, best first. In a bank, a score is over the tasks that the system ran.
  std::vector<ReferenceSummary> systems;
  std::vector<ShownTask> tasks;  ///< By id.
  SystemMap map;
};

struct ShowResult {
  bool is_calibration = false;
  BankCounts counts;
  std::vector<ShownBenchmark> benchmarks;
  std::string method;  ///< This, the date and the credits are a calibration's.
  std::string date;
  std::vector<std::string> credits;
  std::vector<std::string> warnings;  ///< What looks wrong.
};

struct ShowOptions {
  bool with_maps = false;  ///< A map takes a fit of its benchmark.
  std::uint64_t seed = 0;
};

/// What a bank, or anything that can be imported into one, holds.
ShowResult show_source(const Source& source, const ShowOptions& options = {});

ShowResult show_calibration(const Calibration& calibration);

namespace report {

Json show_json(const ShowResult& result);
std::string show_text(const ShowResult& result);

std::string show_page(const ShowResult& result);

}  // namespace report

}  // namespace fewrun
