#pragma once

#include <string_view>

#include "methods/method.hpp"

// The methods that read traces as well as outcomes.

namespace fewrun {

/// Kernel geometry on the references' vectors of this `kind`; it needs no outcome of the target.
std::unique_ptr<Model> fit_geometry_on(std::string_view kind, const References& references,
                                       const FitOptions& options);

/// Uses the `preferred_view` among "rubric", "generic-rubric", "features", "pta" and "raw".
std::unique_ptr<Model> fit_geometry(const References& references, const FitOptions& options);
std::unique_ptr<Model> fit_geometry_features(const References& references,
                                             const FitOptions& options);
std::unique_ptr<Model> fit_geometry_raw(const References& references, const FitOptions& options);
std::unique_ptr<Model> fit_geometry_rubric(const References& references, const FitOptions& options);
std::unique_ptr<Model> fit_geometry_generic_rubric(const References& references,
                                                   const FitOptions& options);
std::unique_ptr<Model> load_geometry(const Json& saved);

/// A weighted mean of `irt` and `geometry`.
std::unique_ptr<Model> fit_blend(const References& references, const FitOptions& options);
std::unique_ptr<Model> load_blend(const Json& saved);

/// PTA-IRT, reporting the mean fitted chance over the tasks run, as its authors do.
std::unique_ptr<Model> fit_pta_irt(const References& references, const FitOptions& options);
/// The same, reporting the mean fitted chance over all tasks.
std::unique_ptr<Model> fit_pta_irt_full(const References& references, const FitOptions& options);
std::unique_ptr<Model> load_pta_irt(const Json& saved);

/// Fits the outcome-only method `base`, and corrects it by traces as far as cross-validation shows
/// that they help (see correction.hpp). If they do not, the result is `base`'s own model. A target
/// without traces gets `base`'s estimates, and `base` always chooses the tasks.
std::unique_ptr<Model> fit_with_traces(const References& references, const FitOptions& options,
                                       const Method& base);
/// Also loads a model that `base` saved without corrections.
std::unique_ptr<Model> load_with_traces(const Json& saved, const Method& base);

}  // namespace fewrun
