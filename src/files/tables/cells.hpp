#pragma once

#include <expected>
#include <optional>
#include <string>
#include <string_view>

#include "fewrun/runs.hpp"

// One cell's text to its value. A fault throws an Error that gives the value and the cause; the
// caller adds the file and the line.

namespace fewrun {

std::string_view trimmed_cell(std::string_view cell);

/// Empty, or a word for nothing such as "null", "NaN" or "n/a".
bool is_absent_cell(std::string_view cell);

/// Trimmed, on one line, and in Unicode's composed form, so that names which look alike are equal.
std::string name_cell(std::string_view cell);

struct ScoreCell {
  double value = 0;
  /// False for a bare number, which may be out of 1 or out of 100.
  bool scaled = true;
  Fault fault = Fault::none;
};

/// A number, "85%", or a word such as "true", "pass", "resolved" or "timeout". Empty for any other.
std::optional<ScoreCell> score_cell(std::string_view cell);

/// Dollars, with any currency mark and grouping. "1,234" is refused unless `decimal_comma`.
std::optional<double> cost_cell(std::string_view cell, bool decimal_comma);

/// YYYY-MM-DD from the usual spellings, or empty where absent. For any other text, and for
/// "01/02/2025", it gives the cause: not every table needs its dates.
std::expected<std::string, std::string> date_cell(std::string_view cell);

std::optional<int> position_cell(std::string_view cell);
Fault fault_cell(std::string_view cell);

/// Quoted and cut short, for a message.
std::string shown_cell(std::string_view cell);

}  // namespace fewrun
