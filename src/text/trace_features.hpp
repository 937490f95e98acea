#pragma once

#include <functional>
#include <span>

#include "core/random.hpp"
#include "core/trace.hpp"

namespace fewrun::text {

/// The vector space of `trace_features`. Change its encoder's name whenever the features change.
VectorSpace feature_space();

/// Turns a trace into a vector without any model. The vector concatenates hashed terms from the
/// agent's actions, its reasoning, the layout of that reasoning, its last tool result, the files it
/// touched and its patch, followed by counts of its behaviour. The instruction's words are left
/// out, as they are the same for every system.
TraceVector trace_features(const Trace& trace, bool with_terms = false);

/// The features that the trace would have had with a random term in place of each one that is not
/// `kept`. They bear no mark of those, and are as noisy as another trace's.
std::vector<float> features_with_only(std::span<const float> features,
                                      std::span<const std::uint32_t> terms,
                                      const std::function<bool(std::uint32_t)>& kept,
                                      Random random);

/// Whether these are the features of a trace that lost its course: it has no tool call, as with a
/// patch alone or a log that was cut off, or several calls and no result of any.
bool shows_damage(std::span<const float> features);

}  // namespace fewrun::text
