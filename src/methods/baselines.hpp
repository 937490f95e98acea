#pragma once

#include "methods/method.hpp"

// The plain and published methods that the default is measured against.

namespace fewrun {

std::unique_ptr<Model> fit_mean(const References& references, const FitOptions& options);
std::unique_ptr<Model> load_mean(const Json& saved);

std::unique_ptr<Model> fit_sample(const References& references, const FitOptions& options);
std::unique_ptr<Model> load_sample(const Json& saved);

std::unique_ptr<Model> fit_irt_model(const References& references, const FitOptions& options);
std::unique_ptr<Model> load_irt_model(const Json& saved);

}  // namespace fewrun
