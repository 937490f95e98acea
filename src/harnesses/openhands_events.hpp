#pragma once

#include "files/json_value.hpp"
#include "harnesses/trace_builder.hpp"

namespace fewrun::harnesses {

/// Adds a list of OpenHands events. They may be the SDK's, which have a `kind`, or the older
/// actions and observations. Older events may come in [action, observation] pairs, and may have
/// their arguments at the top level rather than under "args".
void add_openhands_events(TraceBuilder& trace, JsonValue events);

}  // namespace fewrun::harnesses
