#pragma once

#include <vector>

#include "compare/pair_ability.hpp"
#include "fewrun/calibration.hpp"

// Reduces a calibration's task model, whatever its method, to one logistic curve for each task.
//
// The model is given the expected scores of five synthetic systems of rising ability, and predicts
// each one's chance p on every task. A synthetic system's ability is then measured as the mean of
// logit(p) over the tasks, minus that of the middle system. Each task's curve is the line
//
//     logit(p) = intercept + slope * ability
//
// through its five points, by least squares with weights p * (1 - p) and a slope within [0.1, 4].
// If the method has no task model, or its predictions hardly respond to the scores, the intercept
// is the logit of the references' pass rate and the slope is 1.
//
// The curves keep one dimension of the model, and lose any correlation between tasks' residuals.
// They are extrapolations for systems much weaker or stronger than the synthetic ones.

namespace fewrun {

/// One curve for each of the calibration's tasks, in the same order.
std::vector<TaskCurve> model_curves(const Calibration& calibration);

}  // namespace fewrun
