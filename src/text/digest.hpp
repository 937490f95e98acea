#pragma once

#include <string>
#include <string_view>

namespace fewrun::text {

/// Returns the digest in lower-case hexadecimal.
std::string sha256(std::string_view bytes);

}  // namespace fewrun::text
