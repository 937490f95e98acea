#pragma once

#include <string_view>

#include "methods/method.hpp"

// The methods that read traces as well as outcomes.

namespace fewrun {

/// Kernel geometry on the references' vectors of this `kind`; it needs no outcome of the target.
std::unique_ptr<Model> fit_geometry_on(std::string_view kind, const References& references,
                                       const FitOptions& options);

/// On the first kind of "rubric", "generic-rubric", "features", "pta" and "raw" that most
/// references have.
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

/// The outcome-only `base`, corrected by traces as far as held-out references show that they help.
/// Where they show no help, this is `base`'s own model; for a target without traces, it gives
/// `base`'s estimates. Tasks are always chosen by `base`.
std::unique_ptr<Model> fit_with_traces(const References& references, const FitOptions& options,
                                       const Method& base);
/// Also reads what `base` alone saved.
std::unique_ptr<Model> load_with_traces(const Json& saved, const Method& base);

}  // namespace fewrun
