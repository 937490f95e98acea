#include "audit/system_map.hpp"

#include <algorithm>

#include "methods/method.hpp"

namespace fewrun {
namespace {

/// Fewer points always fit on a plane, so their layout would say nothing.
constexpr int least_mapped_systems = 4;

}  // namespace

SystemMap system_map(const Calibration& calibration) {
  const std::vector<MapPoint> points = calibration.model->reference_map();
  if (points.size() != calibration.references.size() || points.size() < least_mapped_systems ||
      std::ranges::count(points, points.front()) == std::ssize(points)) {
    return {};
  }
  SystemMap map;
  for (std::size_t at = 0; at < points.size(); ++at) {
    map.push_back({calibration.references[at], points[at]});
  }
  return map;
}

SystemMap system_map(const References& references, std::uint64_t seed) {
  if (references.systems.size() < least_mapped_systems) return {};
  return system_map(fit_calibration(references, "auto", {.seed = seed, .public_runs = true}));
}

}  // namespace fewrun
