#pragma once

#include <string>
#include <string_view>

namespace fewrun::text {

inline constexpr std::string_view secret_mask = "[masked]";

/// Replaces with "[masked]": private-key blocks, tokens with a well-known prefix, long random
/// words, passwords in URLs, bearer tokens, values given to a name such as `password` or
/// `API_KEY`, and passwords among the flags of common programs, in .netrc and in SQL. A secret in
/// plain prose is not found. Time is linear in the length of the text.
std::string mask_secrets(std::string_view text);

/// Masks every occurrence of a known secret, unless it is too short to be a real key, like "none".
std::string mask_copies(std::string text, std::string_view secret,
                        std::string_view mask = secret_mask);

/// Masks the values of environment variables whose names say that they are secrets.
std::string mask_environment_secrets(std::string text, std::string_view mask = secret_mask);

}  // namespace fewrun::text
