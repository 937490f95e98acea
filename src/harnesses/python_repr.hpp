#pragma once

#include <string>
#include <string_view>

namespace fewrun::harnesses {

/// The value of one keyword argument in a Python repr such as `Block(id='a', input={'n': None})`. A
/// string is returned without quotes and any other value as JSON. Empty if there is no such
/// argument.
std::string python_argument(std::string_view repr, std::string_view name);

}  // namespace fewrun::harnesses
