#pragma once

#include "fewrun/json.hpp"
#include "methods/curves/curve_model.hpp"

namespace fewrun {

Json save_curves(const CurveModel& model);

/// Throws Error where the parts do not fit together.
CurveModel load_curves(const Json& saved);

}  // namespace fewrun
