#pragma once

#include "methods/method.hpp"

// The default method on outcomes alone: task curves with shared residual factors, a prior from what
// is known of the target, and an interval scaled by the errors on held-out references.

namespace fewrun {

std::unique_ptr<Model> fit_curves_model(const References& references, const FitOptions& options);
std::unique_ptr<Model> load_curves_model(const Json& saved);

}  // namespace fewrun
