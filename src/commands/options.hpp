#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "fewrun/accuracy.hpp"
#include "fewrun/session.hpp"

// An option is declared once, by binding it to a field. The field's type gives the option's kind
// and arity, and its initial value gives the default. From that one declaration come the flag, its
// help and completions, the Python keyword and its type hint.

namespace fewrun {

struct ProxyCalibration;

namespace commands {

/// A path or a shipped name. From Python it may instead name one of the objects below.
struct Input {
  std::string name;
  std::shared_ptr<const InMemory> data;
  std::shared_ptr<const Calibration> calibration;
  std::shared_ptr<const ProxyCalibration> proxy;
  std::vector<Input> parts;  ///< The calibrations of a suite.

  /// Lists `data`, if there is any, and returns the path under which to read this.
  std::filesystem::path add_to(InMemoryInputs& in_memory) const;
  /// What to call a system that is known only by this path. Empty for a pipe or data in memory.
  [[nodiscard]] std::string label() const;
  /// Whether it can be read only once.
  [[nodiscard]] bool is_pipe() const;
};

/// What a front end gives an option. Numbers come as text, as typed on a command line; only
/// `Kind::points` and `Kind::score` may also come as a `double`, which is then a fraction.
using Value = std::variant<bool, double, std::string, Input>;

enum class Kind {
  flag,
  integer,
  number,
  level,   ///< A fraction between 0 and 1, or a percentage of 50 or more.
  points,  ///< A fraction, whose text is in points: "3" is 0.03.
  score,   ///< A fraction, or a percentage: "0.6", "60" and "60%" are the same.
  text,
  path,
  words,  ///< A command line.
  json,
  data,  ///< Files, or a table in memory.
  name_or_data,
  calibration,
  prior,
};

enum class Arity {
  one,
  many,  ///< Any number of positional values, or an option that may be repeated.
  list,  ///< As `many`, and a command line may part the values by commas.
};

struct Option {
  std::string names;  ///< "--level", "-n,--count", or a positional's name in capitals.
  std::string help;
  std::string value_name;  ///< As in the help: "FILE", "N".
  Kind kind = Kind::text;
  Arity arity = Arity::one;
  std::string default_text;
  std::vector<std::string> choices;
  double least = 0;
  bool is_required = false;

  /// "--max-tasks" or "CAL".
  [[nodiscard]] std::string long_name() const { return names.substr(names.rfind(',') + 1); }
  /// "max_tasks" or "CAL".
  [[nodiscard]] std::string keyword() const;

  // What a declaration may add to what the field's type says.
  Option& of_kind(Kind special);
  Option& comma_separated();
  Option& one_of(std::vector<std::string> words);
  Option& at_least(double bound);
  Option& required();
};

/// How an option reads and shows a field of this type. A bad value throws an Error that names it.
template <typename Field>
struct FieldType {
  static Kind kind();
  static Field read(const Option& option, const Value& value);
  static std::string show(const Field& field);
};

/// The options of one call. The fields that they are bound to must outlive it.
class Options {
 public:
  template <typename Field>
  Option& add(std::string names, Field& field, std::string help, std::string value_name = "") {
    Option& option =
        declared_.emplace_back(std::move(names), std::move(help), std::move(value_name));
    setters_.push_back(bind(option, field));
    return option;
  }

  [[nodiscard]] const std::deque<Option>& declared() const { return declared_; }

  /// Gives the option at this place in `declared()` its values. With none, it keeps its default.
  void set(std::size_t index, std::span<const Value> values) const;

 private:
  using Setter = std::function<void(std::span<const Value>)>;

  template <typename Field>
  static Setter bind(Option& option, Field& field) {
    option.kind = FieldType<Field>::kind();
    option.default_text = FieldType<Field>::show(field);
    return [&](std::span<const Value> values) {
      field = FieldType<Field>::read(option, values.back());
    };
  }

  template <typename Field>
  static Setter bind(Option& option, std::optional<Field>& field) {
    option.kind = FieldType<Field>::kind();
    return [&](std::span<const Value> values) {
      field = FieldType<Field>::read(option, values.back());
    };
  }

  template <typename Field>
  static Setter bind(Option& option, std::vector<Field>& field) {
    option.kind = FieldType<Field>::kind();
    option.arity = Arity::many;
    for (const Field& item : field) {
      option.default_text +=
          (option.default_text.empty() ? "" : ",") + FieldType<Field>::show(item);
    }
    return [&](std::span<const Value> values) {
      field.clear();
      for (const Value& value : values) field.push_back(FieldType<Field>::read(option, value));
    };
  }

  std::deque<Option> declared_;
  std::vector<Setter> setters_;
};

}  // namespace commands
}  // namespace fewrun
