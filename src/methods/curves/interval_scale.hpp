#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "fewrun/json.hpp"
#include "fewrun/runs.hpp"
#include "math/sampling.hpp"
#include "methods/curves/assessment.hpp"

namespace fewrun {

/// How many of an Assessment's standard deviations a 90% interval needs, by the number of tasks
/// seen and the way they were chosen.
class IntervalScale {
 public:
  /// The cautious default, which measurements then move.
  IntervalScale();
  explicit IntervalScale(const Json& saved);

  /// Refits without each family and without the newest systems, and replays those as targets, both
  /// on chosen and on random tasks. `scores` are the references' scores.
  static IntervalScale measure(const References& references, std::span<const double> scores,
                               std::uint64_t seed);

  [[nodiscard]] Json save() const;
  [[nodiscard]] Interval interval(const Assessment& assessment, int tasks_seen, double level) const;

 private:
  std::vector<int> sizes_;
  std::vector<double> for_chosen_;
  std::vector<double> for_random_;
};

}  // namespace fewrun
