#include "files/tables/dates.hpp"

#include <fmt/format.h>

#include <chrono>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <optional>

#include "core/names.hpp"
#include "files/tables/cells.hpp"

namespace fewrun {
namespace {

std::string date_text(std::chrono::year_month_day date) {
  return fmt::format("{:04}-{:02}-{:02}", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
}

/// The seconds in a time such as "14:05", "2:05:30 PM" or "14-05-30.5+01:00"; 0 if there is none.
double seconds_of_day(const char* text) {
  text += std::strspn(text, "T ,_");
  for (const char* format :
       {"%I:%M:%S %p", "%I:%M %p", "%H:%M:%S", "%H:%M", "%H-%M-%S", "%H.%M.%S", "%H%M%S"}) {
    std::tm parts{};
    const char* rest = strptime(text, format, &parts);
    if (rest == nullptr) continue;
    double seconds = 3600 * parts.tm_hour + 60 * parts.tm_min + parts.tm_sec;
    if (char* end = nullptr; *rest == '.') {
      seconds += std::strtod(rest, &end);
      rest = end;
    }
    return strptime(rest, " %z", &parts) == nullptr
               ? seconds
               : seconds - static_cast<double>(parts.tm_gmtoff);
  }
  return 0;
}

std::optional<DateCell> date_in_format(const std::string& text, const char* format) {
  std::tm parts{.tm_mday = 1};
  const char* rest = strptime(text.c_str(), format, &parts);
  if (rest == nullptr || parts.tm_year < 0) return std::nullopt;
  const bool has_day = std::string_view(format).contains("%d");
  if (*rest != '\0' && !(has_day && std::string_view("T ,_").contains(*rest))) return std::nullopt;
  const auto date = std::chrono::year(parts.tm_year + 1900) / (parts.tm_mon + 1) / parts.tm_mday;
  if (!date.ok()) return std::nullopt;
  return DateCell{date_text(date), seconds_of_day(rest)};
}

/// A spreadsheet's count of days, or a Unix time in seconds or milliseconds. From 2001 to 2033 no
/// number can be two of them, or a date such as 2025080714.
std::optional<DateCell> date_in_number(double number) {
  using namespace std::chrono;
  constexpr double day = 86400;
  constexpr double spreadsheet_days_to_1970 = 25569;
  for (const double moment :
       {std::round((number - spreadsheet_days_to_1970) * day), number, number / 1000}) {
    if (!(moment >= 1e9 && moment < 2e9)) continue;
    const sys_days date{days(static_cast<int>(moment / day))};
    return DateCell{date_text(date), std::fmod(moment, day)};
  }
  return std::nullopt;
}

}  // namespace

std::expected<DateCell, std::string> date_cell(std::string_view cell) {
  const std::string text = name_cell(cell);
  if (is_absent_cell(text) || folded_name(text) == "unknown") return {};
  const auto first_of = [&](std::initializer_list<const char*> formats) {
    std::optional<DateCell> date;
    for (const char* format : formats) date = date ? date : date_in_format(text, format);
    return date;
  };
  const auto day_first = first_of({"%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y"});
  const auto month_first = first_of({"%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y"});
  if (day_first && month_first && day_first != month_first) {
    return std::unexpected(
        fmt::format("the date {} may have its day or its month first; write it as YYYY-MM-DD",
                    shown_cell(cell)));
  }
  auto date = day_first ? day_first : month_first;
  if (!date) {
    date =
        first_of({"%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d.%m.%y", "%d %b %Y",
                  "%d-%b-%Y", "%d %b %y", "%d-%b-%y", "%b %d, %Y", "%b %d %Y", "%b %Y", "%Y-%m"});
  }
  if (!date) date = comma_number(text).and_then(date_in_number);
  if (!date && text.size() >= 8) date = date_in_format(text, "%Y%m%d");
  if (date) return *date;
  return std::unexpected(fmt::format("{} is not a date; write it as YYYY-MM-DD", shown_cell(cell)));
}

}  // namespace fewrun
