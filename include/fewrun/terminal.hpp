#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "fewrun/parallel.hpp"

// Formatting numbers, tables and progress for a terminal.

namespace fewrun {

namespace report {

/// Escapes the control characters in untrusted text, so that it cannot drive the terminal. Line
/// ends and tabs are kept.
std::string printable(std::string_view text);

std::string percent(double fraction);  ///< "63.1%"
std::string points(double fraction);   ///< "3.1"
std::string dollars(double amount);    ///< "$38", "$0.42"
std::string ordinal(int number);       ///< "31st"

using TextRows = std::vector<std::vector<std::string>>;

/// Lays the rows out in left-aligned columns. Every line ends in a newline.
std::string columns(const TextRows& rows);

/// A callback that draws a bar on stderr, or an empty one if stderr is not a terminal.
Progress progress_bar();

}  // namespace report

}  // namespace fewrun
