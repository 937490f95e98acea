#pragma once

#include <string>
#include <string_view>

namespace fewrun::text {

/// Replaces with "[masked]": private-key blocks, tokens with a well-known prefix, long random
/// words, passwords in URLs, bearer tokens, and values given to a name such as `password` or
/// `API_KEY`. A secret in plain prose is not found. Time is linear in the length of the text.
std::string mask_secrets(std::string_view text);

/// Masks every occurrence of a known secret, unless it is too short to be a real key, like "none".
std::string mask_copies(std::string text, std::string_view secret);

}  // namespace fewrun::text
