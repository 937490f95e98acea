#pragma once

#include "files/reader.hpp"

// Clones of public leaderboards, known by their layout.

namespace fewrun {

/// SWE-bench/experiments: evaluation/<split>/<submission>/ with metadata.yaml, and
/// results/results.json or per_instance_details.json.
extern const Reader swe_bench_experiments_reader;

/// OpenHands/openhands-index-results: results/<model>/ and alternative_agents/<agent>/<model>/,
/// each with metadata.json, scores.json and instance_results/<benchmark>.json.
extern const Reader openhands_index_reader;

}  // namespace fewrun
