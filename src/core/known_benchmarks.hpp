#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

// What is known of the shipped benchmarks besides their results, from resources/benchmarks.json.
// Its keys are the fields below. An entry may also be `like` another, whose harnesses it then
// takes, and a harness has the `source` that was checked and an `example` of an id in both
// spellings.

namespace fewrun {

/// How a harness names a benchmark and its tasks.
struct HarnessSpelling {
  std::string name;                  ///< Its name for the benchmark.
  std::string strip;                 ///< It spells an id without this start,
  std::string before;                ///< up to this mark,
  std::string prefix;                ///< with this start,
  std::vector<std::string> replace;  ///< and with the second mark for the first.
  bool any_case = false;

  [[nodiscard]] std::string id_of(std::string_view task) const;
};

struct KnownBenchmark {
  std::string version;
  std::vector<std::string> names;                  ///< Folded, with its own.
  std::map<std::string, std::string> other_names;  ///< Folded near misses, and what each one is.
  std::map<std::string, HarnessSpelling, std::less<>> harnesses;
};

/// Null unless a shipped calibration has this name.
const KnownBenchmark* known_benchmark(std::string_view name);

}  // namespace fewrun
