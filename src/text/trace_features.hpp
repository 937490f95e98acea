#pragma once

#include <span>

#include "core/trace.hpp"

namespace fewrun::text {

/// The vector space of `trace_features`. Change its encoder's name whenever the features change.
VectorSpace feature_space();

/// Turns a trace into a vector without any model. The vector concatenates hashed terms from the
/// agent's actions, its reasoning, the layout of that reasoning, its last tool result, the files it
/// touched and its patch, followed by counts of its behaviour. The instruction's words are left
/// out, as they are the same for every system.
TraceVector trace_features(const Trace& trace);

/// Whether these are the features of a trace that lost its course: it has no tool call, as with a
/// patch alone or a log that was cut off, or several calls and no result of any.
bool shows_damage(std::span<const float> features);

}  // namespace fewrun::text
