#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace fewrun {

/// A fault in the caller's input or surroundings. The message names the file, place and cause, and
/// is fit to show to a user as it is.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <typename... Values>
[[noreturn]] void fail(fmt::format_string<Values...> message, Values&&... values) {
  throw Error(fmt::format(message, std::forward<Values>(values)...));
}

}  // namespace fewrun
