#pragma once

#include <string>
#include <vector>

#include "fewrun/runs.hpp"
#include "reconcile/loaded_source.hpp"

namespace fewrun {

/// Moves one benchmark's runs out of the source's table into References. The result does not depend
/// on the order in which the runs were read.
References assemble_references(LoadedSource& loaded_source, const std::string& benchmark,
                               std::vector<std::string>& warnings);

}  // namespace fewrun
