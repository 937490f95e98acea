#include "methods/curves/interval_scale.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>

#include "fewrun/error.hpp"
#include "math/distributions.hpp"
#include "methods/curves/held_out_errors.hpp"

namespace fewrun {
namespace {

constexpr double measured_level = 0.9;
/// Held-out errors have heavier tails than the normal, so other levels follow Student's t.
constexpr double tail_degrees_of_freedom = 8;
/// The default scale weighs as much as this many held-out systems.
constexpr double default_weight = 10;

double tail_quantile(double level) {
  return student_quantile((1 + level) / 2, tail_degrees_of_freedom);
}

/// The multiplier that would have covered the errors at the size with index `size`. Errors at the
/// two neighbouring sizes count half. The fewer the systems, the more it is shrunk to `fallback`.
double covering_scale(std::span<const HeldOutError> errors, int size, double fallback) {
  std::vector<double> ratios;
  std::set<int> systems;
  for (const HeldOutError& error : errors) {
    const int distance = std::abs(error.size - size);
    if (distance > 1) continue;
    ratios.insert(ratios.end(), 2 - distance, error.ratio);
    systems.insert(error.system);
  }
  if (ratios.empty()) return fallback;
  // As in conformal prediction, the level is raised by (n + 1) / n to allow for the new system.
  const double count = std::ssize(systems);
  const double share = std::min(measured_level * (count + 1) / count, 0.97);
  const auto quantile = ratios.begin() + static_cast<long>(share * std::ssize(ratios));
  std::ranges::nth_element(ratios, quantile);
  return (count * *quantile + default_weight * fallback) / (count + default_weight);
}

/// The floor on the multiplier. References that happen to be predictable do not justify an interval
/// narrower than the model's own. On chosen tasks the floor rises with their number, because the
/// noise shrinks while the model's bias for a new kind of system remains.
double least_scale(int tasks_seen, bool chosen) {
  return two_sided_z(measured_level) * (chosen ? 1 + 0.12 * std::min(tasks_seen / 50.0, 1.0) : 1);
}

void move_to_measured(std::vector<double>& scales, std::span<const int> sizes,
                      std::span<const HeldOutError> errors, bool chosen) {
  std::vector<HeldOutError> by_family;
  std::vector<HeldOutError> by_date;
  for (const HeldOutError& error : errors) {
    if (error.chosen == chosen) (error.newer ? by_date : by_family).push_back(error);
  }
  for (int size = 0; size < std::ssize(scales); ++size) {
    const double for_new_families = covering_scale(by_family, size, scales[size]);
    // The folds by date are few and noisy, so they get half weight and can only widen the interval.
    const double for_newer_systems =
        (covering_scale(by_date, size, for_new_families) + for_new_families) / 2;
    scales[size] =
        std::max({least_scale(sizes[size], chosen), for_new_families, for_newer_systems});
  }
}

}  // namespace

IntervalScale::IntervalScale()
    : sizes_{0, 1, 3, 6, 12, 25, 50, 100},
      for_chosen_(sizes_.size(), 2.0),
      for_random_(sizes_.size(), 1.8) {}

IntervalScale::IntervalScale(const Json& saved)
    : sizes_(saved.at("sizes").get<std::vector<int>>()),
      for_chosen_(saved.at("chosen").get<std::vector<double>>()),
      for_random_(saved.at("random").get<std::vector<double>>()) {
  if (sizes_.size() < 2 || for_chosen_.size() != sizes_.size() ||
      for_random_.size() != sizes_.size()) {
    fail("its interval scales are malformed");
  }
}

IntervalScale IntervalScale::measure(const References& references, std::span<const double> scores,
                                     std::uint64_t seed) {
  IntervalScale scale;
  const std::vector<HeldOutError> errors = held_out_errors(references, scores, scale.sizes_, seed);
  move_to_measured(scale.for_chosen_, scale.sizes_, errors, true);
  move_to_measured(scale.for_random_, scale.sizes_, errors, false);
  return scale;
}

Json IntervalScale::save() const {
  return {{"sizes", sizes_}, {"chosen", for_chosen_}, {"random", for_random_}};
}

Interval IntervalScale::interval(const Assessment& assessment, int tasks_seen, double level) const {
  const auto upper =
      std::upper_bound(sizes_.begin() + 1, sizes_.end() - 1, tasks_seen) - sizes_.begin();
  const double along =
      std::min(1.0, 1.0 * (tasks_seen - sizes_[upper - 1]) / (sizes_[upper] - sizes_[upper - 1]));
  const double scale = std::lerp(std::lerp(for_random_[upper - 1], for_random_[upper], along),
                                 std::lerp(for_chosen_[upper - 1], for_chosen_[upper], along),
                                 assessment.selectivity);
  static const double measured_quantile = tail_quantile(measured_level);
  const double half_width =
      assessment.arcsine_sd * scale *
      (level == measured_level ? 1 : tail_quantile(level) / measured_quantile);
  const double arcsine = arcsine_of(assessment.score);
  return {std::min(score_from_arcsine(arcsine - half_width), assessment.score),
          std::max(score_from_arcsine(arcsine + half_width), assessment.score)};
}

}  // namespace fewrun
