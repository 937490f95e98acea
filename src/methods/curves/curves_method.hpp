#pragma once

#include "methods/curves/constants.hpp"
#include "methods/method.hpp"

// The default method on outcomes alone. Its parts, in the order to read them:
//
//   curve_model.hpp     what is fitted to the references: task curves and residual factors
//   concealment.hpp     what is left out of those, so that they do not give away the runs
//   task_features.hpp   the ways in which a target's tasks can move together
//   explanations.hpp    the prior, as a mixture over how the target may differ
//   versions.hpp        further explanations, from an earlier version's runs
//   posterior.hpp       the joint posterior of its scores on all tasks
//   task_choice.hpp, task_means.hpp, diagnosis.hpp   the next task, the interval and the warnings

namespace fewrun {

std::unique_ptr<Model> fit_curves_model(const References& references, const FitOptions& options);
/// Needs at least one reference.
std::unique_ptr<Model> fit_curves_with(const References& references,
                                       const CurveConstants& constants, bool conceals = true);
std::unique_ptr<Model> load_curves_model(const Json& saved);

/// A model with a joint posterior: the calibration's own, or else the one of stand_in.hpp.
std::shared_ptr<const Model> curves_model_of(const Calibration& calibration);

}  // namespace fewrun
