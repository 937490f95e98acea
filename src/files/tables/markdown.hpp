#pragma once

#include <span>
#include <string>
#include <string_view>

namespace fewrun {

/// Whether the cells are the rule under the header of a Markdown table, such as `|---|:-:|`.
bool is_markdown_rule(std::span<const std::string_view> cells);

/// The cell as it reads when rendered: without code marks, emphasis, a link's address or escapes.
std::string without_markdown(std::string_view cell);

}  // namespace fewrun
