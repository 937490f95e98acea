// Whose fault an error is, by the names that harnesses, model clients and sandboxes give it.
#pragma once

#include <string_view>

#include "fewrun/runs.hpp"

namespace fewrun {

/// Classifies an exception or an exit status. Returns `otherwise` for an unrecognised one.
Fault classify_fault(std::string_view error, Fault otherwise = Fault::unknown);

/// Whether the text names an exception of a model's client. Unlike `classify_fault`, this is safe
/// on free text such as a failed test's message.
bool is_provider_error(std::string_view error);

}  // namespace fewrun
