#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "files/reader.hpp"

namespace fewrun::harnesses {

/// The score that a harness itself reports for some runs.
struct StatedTotal {
  std::string place;  ///< The file, and which of its totals, for the warning.
  double score = 0;
  std::optional<double> runs;  ///< How many it is over.
  /// The likely cause of a difference that the runs do not explain.
  std::string_view other_cause;
};

/// Sums up the runs that a reader found, to check them against their harness's own total.
class RunTotal {
 public:
  void add(const Run& run);

  /// Warns if the totals differ by more than rounding, and says why where the runs show it.
  void check(const StatedTotal& stated, Records& records) const;

 private:
  struct Sum {
    double passed = 0;
    long runs = 0;
  };
  std::map<std::string, Sum> by_task_;
  Sum all_;
  long unscored_ = 0;
};

}  // namespace fewrun::harnesses
