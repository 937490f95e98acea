#pragma once

#include <compare>
#include <optional>

namespace fewrun::live {

/// A task to run, and who is to run it.
struct Choice {
  int task = 0;
  std::optional<int> system;  ///< In a race, the one candidate; unset for every system.
  int benchmark = 0;          ///< The task's, by its place in the suite.

  auto operator<=>(const Choice&) const = default;
};

}  // namespace fewrun::live
