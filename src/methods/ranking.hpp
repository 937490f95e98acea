#pragma once

#include <Eigen/Core>
#include <vector>

#include "methods/method.hpp"

namespace fewrun {

/// The request's `count` candidates of highest gain, or gain per dollar; the lower index wins a
/// tie.
std::vector<int> highest_gains(const Eigen::VectorXf& gains, const ChoiceRequest& request);

}  // namespace fewrun
