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

/// What the agent did, step by step, with secrets masked; neither instruction nor patch. To fit in
/// `bytes`, each step's parts are shortened first, and then steps in the middle are left out.
std::string steps_text(const Trace& trace, std::size_t bytes);

}  // namespace fewrun::text
