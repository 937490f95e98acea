#pragma once

#include <memory>
#include <vector>

#include "methods/traces/held_out_samples.hpp"

// What `blend` shares with `geometry`.

namespace fewrun {

const TraceView& best_geometry_view(const References& references);

struct ValidatedGeometry {
  std::unique_ptr<Model> model;
  TraceValidation validation;
  std::vector<HeldOutSample> samples;  ///< On random tasks.
};

ValidatedGeometry fit_validated_geometry(const References& references, const TraceView& view,
                                         std::uint64_t seed);

}  // namespace fewrun
