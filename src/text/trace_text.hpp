#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "core/trace.hpp"

namespace fewrun::text {

/// At most `bytes` from the start or the end, without splitting a character.
std::string_view head_of(std::string_view text, std::size_t bytes);
std::string_view tail_of(std::string_view text, std::size_t bytes);

/// `text` with secrets masked, and with its middle left out where it is longer than `bytes`.
std::string excerpt(std::string_view text, std::size_t bytes);

/// Renders the agent's steps as text, with secrets masked and without the instruction or the patch.
/// To fit in `bytes`, each step's parts are shortened first, and then the middle is left out.
std::string steps_text(const Trace& trace, std::size_t bytes);

}  // namespace fewrun::text
