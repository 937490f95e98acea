#pragma once

#include <expected>
#include <string>
#include <string_view>

namespace fewrun {

/// As in `SystemInfo`.
struct DateCell {
  std::string date;
  double time = 0;

  auto operator<=>(const DateCell&) const = default;
};

/// Reads a date in a common format, with any time of day after it. An absent one is empty. Other
/// text, or an ambiguous date such as "01/02/2025", returns an error message rather than throwing,
/// because not every table needs its dates.
std::expected<DateCell, std::string> date_cell(std::string_view cell);

}  // namespace fewrun
