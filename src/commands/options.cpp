#include "commands/options.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <concepts>

#include "fewrun/error.hpp"
#include "files/walker.hpp"
#include "reconcile/naming.hpp"

namespace fewrun::commands {
namespace {

std::string value_text(const Value& value) {
  return std::visit(
      []<typename Held>(const Held& held) {
        if constexpr (std::same_as<Held, Input>) {
          return held.name;
        } else {
          return fmt::to_string(held);
        }
      },
      value);
}

template <typename Number>
Number read_number(const Option& option, const Value& value) {
  const std::string text = value_text(value);
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(number) ||
      number < option.least) {
    fail("{} is '{}', but must be a {}number of at least {}", option_name(option.keyword()), text,
         std::integral<Number> ? "whole " : "", option.least);
  }
  return number;
}

double read_score(const Option& option, const Value& value) {
  std::string text = value_text(value);
  const bool has_sign = text.ends_with('%');
  if (has_sign) text.pop_back();
  const auto number = read_number<double>(option, text);
  const std::string name = option_name(option.keyword());
  if (number > 100) fail("{} is {}, but must be a score, such as 0.6 or 60%", name, number);
  // Fractions end here and percentages begin.
  if (!has_sign && number >= 1 && number < 2 &&
      !(number == 1 && std::holds_alternative<double>(value)))
    fail("{0} is {1}, which may be out of 1 or of 100: write {1}% or 100%", name, number);
  return has_sign || number > 1 ? number / 100 : number;
}

double read_real(const Option& option, const Value& value) {
  if (option.kind == Kind::score) return read_score(option, value);
  const auto number = read_number<double>(option, value);
  if (option.kind == Kind::points && std::holds_alternative<std::string>(value))
    return number / 100;
  if (option.kind != Kind::level) return number;
  const double level = number >= 50 ? number / 100 : number;
  if (!(level > 0 && level < 1)) {
    fail("{} is {}, but must lie between 0 and 1, such as 0.9", option_name(option.keyword()),
         number);
  }
  return level;
}

}  // namespace

std::filesystem::path Input::add_to(InMemoryInputs& in_memory) const {
  if (data) in_memory[name] = data;
  return name;
}

std::string Input::label() const {
  if (data || is_pipe()) return "";
  const std::filesystem::path path = logical_path(name);
  return system_from_path({.path = path, .root = path}, true);
}

bool Input::is_pipe() const { return name == "-" || std::filesystem::is_other(name); }

std::string Option::keyword() const {
  std::string word = long_name();
  word.erase(0, word.find_first_not_of('-'));
  std::ranges::replace(word, '-', '_');
  return word;
}

Option& Option::of_kind(Kind special) {
  if (special == Kind::points && !default_text.empty()) {
    default_text = fmt::format("{:g}", 100 * read_number<double>(*this, default_text));
  }
  kind = special;
  return *this;
}

Option& Option::comma_separated() {
  arity = Arity::list;
  return *this;
}

Option& Option::one_of(std::vector<std::string> words) {
  choices = std::move(words);
  return *this;
}

Option& Option::at_least(double bound) {
  least = bound;
  return *this;
}

Option& Option::required() {
  is_required = true;
  return *this;
}

template <typename Field>
Kind FieldType<Field>::kind() {
  if (std::same_as<Field, bool>) return Kind::flag;
  if (std::integral<Field>) return Kind::integer;
  if (std::floating_point<Field>) return Kind::number;
  if (std::same_as<Field, std::filesystem::path>) return Kind::path;
  return std::same_as<Field, Input> ? Kind::data : Kind::text;
}

template <typename Field>
Field FieldType<Field>::read(const Option& option, const Value& value) {
  if constexpr (std::same_as<Field, bool>) {
    return std::get<bool>(value);
  } else if constexpr (std::integral<Field>) {
    return read_number<Field>(option, value);
  } else if constexpr (std::floating_point<Field>) {
    return read_real(option, value);
  } else if constexpr (std::same_as<Field, Input>) {
    const auto* input = std::get_if<Input>(&value);
    return input != nullptr ? *input : Input{value_text(value)};
  } else if constexpr (std::same_as<Field, Selection>) {
    return parse_selection(value_text(value));
  } else if constexpr (std::same_as<Field, Holdout>) {
    return parse_holdout(value_text(value));
  } else {
    return value_text(value);
  }
}

template <typename Field>
std::string FieldType<Field>::show(const Field& field) {
  if constexpr (std::same_as<Field, bool> || std::same_as<Field, Input>) {
    return "";
  } else if constexpr (std::is_arithmetic_v<Field>) {
    return fmt::to_string(field);
  } else if constexpr (std::same_as<Field, Selection>) {
    return std::string(selection_name(field));
  } else if constexpr (std::same_as<Field, Holdout>) {
    return std::string(holdout_name(field));
  } else {
    return field;
  }
}

template struct FieldType<bool>;
template struct FieldType<int>;
template struct FieldType<std::uint64_t>;
template struct FieldType<double>;
template struct FieldType<std::string>;
template struct FieldType<std::filesystem::path>;
template struct FieldType<Input>;
template struct FieldType<Selection>;
template struct FieldType<Holdout>;

void Options::set(std::size_t index, std::span<const Value> values) const {
  const Option& option = declared_.at(index);
  for (const Value& value : values) {
    if (option.choices.empty() || std::ranges::contains(option.choices, value_text(value)))
      continue;
    fail("{} is '{}', but must be one of {}", option_name(option.keyword()), value_text(value),
         fmt::join(option.choices, ", "));
  }
  if (!values.empty()) setters_[index](values);
}

}  // namespace fewrun::commands
