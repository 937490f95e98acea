#pragma once

#include <memory>
#include <vector>

#include "methods/traces/held_out_samples.hpp"

// What `blend` shares with `geometry`.

namespace fewrun {

const TraceView& best_geometry_view(const References& references);

struct RehearsedGeometry {
  std::unique_ptr<Model> model;
  Rehearsal rehearsal;
  std::vector<Estimate> estimates;  ///< For each take.
};

RehearsedGeometry fit_rehearsed_geometry(const References& references, const TraceView& view,
                                         std::uint64_t seed);

}  // namespace fewrun
