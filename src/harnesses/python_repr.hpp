#pragma once

#include <string>
#include <string_view>

namespace fewrun::harnesses {

/// One keyword argument of a Python repr such as `Block(id='a', input={'n': None})`: a string's own
/// text, and anything else as JSON. Empty if there is no such argument.
std::string python_argument(std::string_view repr, std::string_view name);

}  // namespace fewrun::harnesses
