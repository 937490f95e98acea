#pragma once

#include "core/trace.hpp"

namespace fewrun::text {

/// The space of `trace_features`. Its encoder's name changes whenever the features do.
VectorSpace feature_space();

/// Describes a trace with no model: hashed terms of the agent's actions, its words and their
/// layout, its last result, the files it touched and its patch, then counts of its behaviour. The
/// instruction is left out, as it is the same for every system.
TraceVector trace_features(const Trace& trace);

}  // namespace fewrun::text
