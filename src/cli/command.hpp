#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fewrun/json.hpp"

// Commands are plain data, from which the parser, the help and the completions are all made.

namespace fewrun::cli {

enum class Arity {
  flag,
  one,
  many,  ///< Any number of positional values, or an option that may be repeated.
  list,  ///< As `many`, and split at commas.
};

struct Option {
  /// "--level", "-n,--count", or a positional's name in capitals. The last name is the key.
  std::string names;
  std::string help;
  std::string value_name;  ///< As in the help: "FILE", "N".
  Arity arity = Arity::one;
  std::string default_value;
  std::vector<std::string> choices;
  bool required = false;

  [[nodiscard]] std::string key() const { return names.substr(names.rfind(',') + 1); }
};

using Options = std::vector<Option>;
Options joined(std::initializer_list<Options> groups);

/// The values given, or their defaults, by key. A malformed value throws an Error that names it.
class Arguments {
 public:
  explicit Arguments(std::map<std::string, std::vector<std::string>, std::less<>> values)
      : values_(std::move(values)) {}

  [[nodiscard]] bool has(std::string_view key) const { return !texts(key).empty(); }
  [[nodiscard]] const std::vector<std::string>& texts(std::string_view key) const;
  [[nodiscard]] std::string text(std::string_view key) const;  ///< Empty where absent.
  [[nodiscard]] std::optional<double> number(std::string_view key, double least = 0) const;
  [[nodiscard]] std::optional<int> integer(std::string_view key, int least = 0) const;
  [[nodiscard]] std::vector<int> integers(std::string_view key, int least = 0) const;
  [[nodiscard]] std::uint64_t seed() const;

 private:
  std::map<std::string, std::vector<std::string>, std::less<>> values_;
};

enum class ExitCode { success = 0, gate_failed = 1, bad_input = 2, gate_undecided = 3 };

/// `json` goes to stdout under --json. Otherwise `text` does, and `json["warnings"]` goes to
/// stderr.
struct Output {
  Json json;
  std::string text;
  ExitCode exit_code = ExitCode::success;
};

/// Each command also gets --json, --seed, --threads and --help.
struct Command {
  std::string name;  ///< "plan", or "proxy plan" under a command "proxy" that has no `run`.
  std::string summary;
  std::string example;
  Options options;
  std::function<Output(const Arguments&)> run;
};

/// The table of commands, in the order of the help.
const std::vector<Command>& commands();

std::vector<Command> estimation_commands();
std::vector<Command> live_commands();
std::vector<Command> bank_commands();
std::vector<Command> fitting_commands();
std::vector<Command> text_commands();
std::vector<Command> proxy_commands();
std::vector<Command> shell_commands();

}  // namespace fewrun::cli
