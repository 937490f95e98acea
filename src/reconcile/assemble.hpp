#pragma once

#include <string>
#include <vector>

#include "fewrun/runs.hpp"
#include "reconcile/loaded_source.hpp"

namespace fewrun {

/// Moves one benchmark's runs out of the table into References. The order in which the runs were
/// read leaves no mark on them.
References assemble_references(LoadedSource& contents, const std::string& benchmark,
                               std::vector<std::string>& warnings);

}  // namespace fewrun
