#pragma once

#include <fmt/format.h>

#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace fewrun {

/// How a front end writes an option, such as "max_tasks", with a value that may be empty.
using OptionSpelling = std::function<std::string(std::string_view name, std::string_view value)>;

/// "--max-tasks", or "--max-tasks 5".
std::string spell_as_flag(std::string_view name, std::string_view value);

/// A placeholder for an option in the message of an Error, which each front end replaces with its
/// own spelling, such as "--max-tasks". `name` is in snake case. The result contains marker
/// characters, so use it only as an argument of `fail`.
std::string option_name(std::string_view name, std::string_view value = {});

/// An error in the caller's input or environment. The message names the file, place and cause, and
/// can be shown to a user as it is. `what()` spells options as command-line flags.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message);

  /// The first option that the message names, such as "benchmark"; empty if it names none.
  [[nodiscard]] const std::string& option() const { return option_; }
  [[nodiscard]] std::string message(const OptionSpelling& spell) const;

 private:
  std::string unspelled_;
  std::string option_;
};

/// The message of `cause` with its option placeholders intact, for use as an argument of `fail`.
std::string cause_text(const std::exception& cause);

template <typename... Values>
[[noreturn]] void fail(fmt::format_string<Values...> message, Values&&... values) {
  throw Error(fmt::format(message, std::forward<Values>(values)...));
}

}  // namespace fewrun
