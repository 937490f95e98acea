#pragma once

#include <optional>
#include <string>
#include <vector>

#include "methods/traces/score_reader.hpp"
#include "methods/traces/trace_input.hpp"

// A channel turns a run into a vector: its trace's in one space, or the logarithms of some of its
// steps, tokens and cost.

namespace fewrun {

struct RunChannel {
  /// For effort, the kind is "effort" and the encoder lists the counts, as in "steps cost".
  TraceInput input;

  [[nodiscard]] bool is_effort() const;
  /// Empty for a trace.
  [[nodiscard]] std::vector<std::string> efforts() const;
  /// "traces", "cost" or "steps and tokens".
  [[nodiscard]] std::string name() const;

  /// Empty if the run lacks a part of it. Throws where its trace vector is malformed.
  [[nodiscard]] std::vector<float> vector_of(const Observation& run) const;
  /// The first trials of those references that have the vector.
  [[nodiscard]] ReadableRuns runs_of(const References& references) const;
};

/// The channels that at least five references have: each view, each count of effort alone, and
/// those counts together.
std::vector<RunChannel> run_channels(const References& references);

}  // namespace fewrun
