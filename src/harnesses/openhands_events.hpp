#pragma once

#include "files/json_value.hpp"
#include "harnesses/trace_builder.hpp"

namespace fewrun::harnesses {

/// A list of OpenHands events: the SDK's, which have a `kind`, or the older actions and
/// observations, also in pairs or with their arguments at the top.
void add_openhands_events(TraceBuilder& trace, JsonValue events);

}  // namespace fewrun::harnesses
