#pragma once

#include <vector>

#include "compare/pair_ability.hpp"
#include "fewrun/calibration.hpp"

namespace fewrun {

/// The calibration's task model, whatever its method, as one logistic curve a task. The model is
/// shown made-up systems of rising strength, and a line is fitted through the log-odds that it then
/// expects on each task. Where a method has no task model, the pass rates alone are used.
std::vector<TaskCurve> model_curves(const Calibration& calibration);

}  // namespace fewrun
