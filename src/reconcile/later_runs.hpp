#pragma once

#include <map>
#include <span>
#include <vector>

#include "fewrun/runs.hpp"

namespace fewrun {

struct LaterRuns {
  std::vector<bool> is_copy;  ///< For each later run, whether it repeats an earlier one.
  /// By their places, the earlier runs that a copy has changed, as with a verdict or a trace.
  std::map<std::size_t, Run> revised;
};

/// Reconciles one system's later runs with its earlier ones, by the rules of `drop_copies`. Both
/// must spell their tasks alike. An earlier run that came from no file stands by itself, and later
/// ones that came from none count as one file.
LaterRuns reconcile_later_runs(std::span<const Run> earlier, std::span<const Run> later);

}  // namespace fewrun
