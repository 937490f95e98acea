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

/// Stands for an option in the message of an Error, so that each front end can spell it its own
/// way. `name` is in snake case. The result is fit for nothing but an argument of `fail`.
std::string option_name(std::string_view name, std::string_view value = {});

/// A fault in the caller's input or surroundings. The message names the file, place and cause, and
/// is fit to show to a user as it is. `what()` spells options as flags.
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

/// The message of `cause` with its options left unspelled, to be quoted as an argument of `fail`.
std::string cause_text(const std::exception& cause);

template <typename... Values>
[[noreturn]] void fail(fmt::format_string<Values...> message, Values&&... values) {
  throw Error(fmt::format(message, std::forward<Values>(values)...));
}

}  // namespace fewrun
