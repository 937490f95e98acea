#pragma once

#include <cstddef>
#include <string>

namespace fewrun {

/// Counts the occurrences of something to warn about, and keeps the first as an example.
struct CaseCount {
  std::size_t count = 0;
  std::string example;
};

}  // namespace fewrun
