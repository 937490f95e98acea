#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "fewrun/json.hpp"
#include "fewrun/runs.hpp"
#include "math/sampling.hpp"
#include "methods/curves/assessment.hpp"

// Turns an Assessment into an interval. On the arcsine scale, with n tasks seen, the ends are
//
//   arcsine(score) ± k * arcsine_sd * t(level) / t(0.9)
//   k = (1 - selectivity) k_random(n) + selectivity k_chosen(n)
//
// where t is the two-sided quantile of Student's t with 8 degrees of freedom. Each multiplier is
// tabulated at a few n, linear between them and constant beyond. It is about the 90% quantile of
// |error| / arcsine_sd over held-out families, shrunk towards a default. Errors on held-out newer
// systems can only raise it, and it is never below the normal quantile. Chosen tasks have their own
// multiplier because they look informative partly through noise in the references' outcomes.
//
// The level holds on average over targets that resemble the held-out references. It can fail for a
// new kind of system, and levels other than 0.9 rest on the assumed t shape.

namespace fewrun {

class IntervalScale {
 public:
  /// Sets the cautious default multipliers, from which `measure` starts.
  IntervalScale();
  explicit IntervalScale(const Json& saved);

  /// Refits without each family and without the newest systems, and replays those as targets, both
  /// on chosen and on random tasks. `scores` are the references' scores.
  static IntervalScale measure(const References& references, std::span<const double> scores,
                               std::uint64_t seed);

  [[nodiscard]] Json save() const;
  [[nodiscard]] Interval interval(const Assessment& assessment, int tasks_seen, double level) const;

 private:
  std::vector<int> sizes_;  ///< The numbers of tasks at which k is tabulated.
  std::vector<double> for_chosen_;
  std::vector<double> for_random_;
};

}  // namespace fewrun
