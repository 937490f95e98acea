#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fewrun/runs.hpp"

namespace fewrun {

/// The family inferred from a model's name: "claude" for "anthropic/claude-sonnet-4-5". It is
/// "mixed" if the name mentions several known families, the name's first word if it mentions none,
/// and empty for an empty name.
std::string model_family(std::string_view model);

/// The stated family, or else that of the model.
std::string family_of(const SystemInfo& system);

/// A key that is the same for different spellings of one model, such as "openai/GPT-5-2025-08-07"
/// and "gpt 5".
std::string model_key(std::string_view model);

/// The `model_key` of its model, or its name if it states none.
std::string model_or_name(const SystemInfo& system);

/// As `model_key`, but also the same across a model's snapshots, reasoning efforts and hosts:
/// "us.anthropic.claude-opus-4-5-v1:0" and "Opus 4.5 High (November 2025)". It is empty for a
/// placeholder, and for several models joined by "+".
std::string base_model_key(std::string_view model);

/// A model name's words and versions, sorted, for comparing names: "claude-sonnet-4-5" gives
/// "claude", "claude.4", "claude.4.5" and "sonnet".
std::vector<std::string> model_terms(std::string_view model);

/// Years since 1970 of a date written YYYY-MM-DD or YYYY-MM; unset for anything else.
std::optional<double> date_in_years(std::string_view date);

}  // namespace fewrun
