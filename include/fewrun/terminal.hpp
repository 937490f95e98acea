#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "fewrun/parallel.hpp"

namespace fewrun {

namespace report {

/// Users' text with control characters made visible, so that it cannot drive the terminal. Line
/// ends and tabs are kept.
std::string printable(std::string_view text);

std::string percent(double fraction);  ///< "63.1%"
std::string points(double fraction);   ///< "3.1"
std::string dollars(double amount);    ///< "$38", "$0.42"
std::string ordinal(int number);       ///< "31st"

using TextRows = std::vector<std::vector<std::string>>;

/// Left-aligned columns, each line ended.
std::string columns(const TextRows& rows);

/// A bar on stderr; empty where that is not a terminal.
Progress progress_bar();

}  // namespace report

}  // namespace fewrun
