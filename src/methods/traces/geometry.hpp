#pragma once

#include <memory>
#include <vector>

#include "methods/traces/held_out_samples.hpp"

// The parts of the method `geometry` that `blend` also uses. The model is described in
// methods/geometry/perspective.hpp, and its interval is a HeldOutSpread.

namespace fewrun {

const TraceView& best_geometry_view(const References& references);

struct ValidatedGeometry {
  std::unique_ptr<Model> model;
  TraceValidation validation;
  std::vector<HeldOutSample> samples;  ///< The held-out estimates, on random tasks.
};

ValidatedGeometry fit_validated_geometry(const References& references, const TraceView& view,
                                         std::uint64_t seed);

}  // namespace fewrun
