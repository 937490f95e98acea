#pragma once

#include <string>

#include "fewrun/calibration.hpp"

// Fitting a calibration again, with more runs or on other tasks, without the runs that made it. The
// base's references take part as the rows of curves/rebuilt_rows.hpp.
//
// A system that ran chosen tasks counts at its score on the whole benchmark, as the base estimates
// it. The choice of a task depends only on outcomes already seen, so given that score, its runs are
// a fair sample for each task's curve.

namespace fewrun {

/// Only the default method keeps what an extension needs.
inline bool can_be_extended(const Calibration& base) { return base.method.starts_with("auto"); }

/// The runs that `base` does not hold yet: all but those of one of its references on a task that
/// the reference had run. Systems with no other run are left out.
References runs_new_to(const Calibration& base, const References& runs);

/// `added` lists today's tasks, with the base's spelled as there, and holds only new runs. Its
/// new systems ran under `conditions`, if that is not empty.
/// Traces stay in use only if the tasks stay the same.
Calibration extend_calibration(const Calibration& base, const References& added,
                               const std::string& conditions);

}  // namespace fewrun
