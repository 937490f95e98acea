#include "fewrun/error.hpp"

#include <algorithm>

namespace fewrun {
namespace {

// An option's placeholder is `option_start`, "name=value", then `option_end`. Both delimiters are
// noncharacters, which Unicode sets aside for such internal use.
constexpr std::string_view option_start = "\uFDD0";
constexpr std::string_view option_end = "\uFDD1";

std::string spell_options(std::string_view message, const OptionSpelling& spell) {
  std::string spelled;
  while (true) {
    const std::size_t start = message.find(option_start);
    const std::size_t equals = message.find('=', start);
    const std::size_t end = message.find(option_end, equals);
    if (end == std::string_view::npos) return spelled.append(message);
    const std::size_t name = start + option_start.size();
    spelled += message.substr(0, start);
    spelled +=
        spell(message.substr(name, equals - name), message.substr(equals + 1, end - equals - 1));
    message.remove_prefix(end + option_end.size());
  }
}

}  // namespace

std::string spell_as_flag(std::string_view name, std::string_view value) {
  std::string flag = fmt::format("--{}", name);
  std::ranges::replace(flag, '_', '-');
  return value.empty() ? flag : fmt::format("{} {}", flag, value);
}

std::string option_name(std::string_view name, std::string_view value) {
  return fmt::format("{}{}={}{}", option_start, name, value, option_end);
}

Error::Error(const std::string& message)
    : std::runtime_error(spell_options(message, spell_as_flag)), unspelled_(message) {
  spell_options(message, [this](std::string_view name, std::string_view /*value*/) {
    if (option_.empty()) option_ = name;
    return std::string();
  });
}

std::string Error::message(const OptionSpelling& spell) const {
  return spell_options(unspelled_, spell);
}

std::string cause_text(const std::exception& cause) {
  const auto* error = dynamic_cast<const Error*>(&cause);
  return error == nullptr ? cause.what() : error->message(option_name);
}

}  // namespace fewrun
