#pragma once

#include <string>
#include <vector>

#include "compare/named_sessions.hpp"

namespace fewrun {

/// As in `Trend`.
struct VersionOrder {
  bool by_date = false;
  bool by_number = false;
  bool as_read = false;
};

/// Sorts by date and time, if all are dated. Versions that tie on those go by the number in their
/// names, if the names differ in just one: a shell or a spreadsheet puts step-1000 before step-250.
VersionOrder put_in_order(std::vector<NamedSession>& versions, std::vector<std::string>& warnings);

}  // namespace fewrun
