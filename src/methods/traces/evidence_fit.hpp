#pragma once

#include <cstdint>
#include <vector>

#include "methods/traces/evidence.hpp"

// Fits the likelihood of evidence.hpp to the predictions of references that the reader has not
// seen. A target may be of a new family, or a new model of a known family whose traces resemble its
// relatives', so both are held out in turn, and count equally.
//
// `outcome_slope` and Var e come from a regression within systems, and `slope` and Var u from one
// between them. With t the slope over its standard error, clustered by model, the precision is
// multiplied by 1 - doubt / t^2.

namespace fewrun {

/// The evidence of each channel that says enough of a held-out reference's score to be worth
/// having.
std::vector<RunEvidence> fit_evidence(const References& references, const FitOptions& options);

}  // namespace fewrun
