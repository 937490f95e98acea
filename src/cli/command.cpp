#include "cli/command.hpp"

#include <charconv>
#include <cmath>
#include <type_traits>

#include "fewrun/error.hpp"

namespace fewrun::cli {
namespace {

template <typename Number>
Number parse_argument(std::string_view key, const std::string& text, Number least) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(value) ||
      value < least) {
    fail("{} is '{}', but must be a {}number of at least {}", key, text,
         std::is_integral_v<Number> ? "whole " : "", least);
  }
  return value;
}

}  // namespace

Options joined(std::initializer_list<Options> groups) {
  Options all;
  for (const Options& group : groups) all.insert(all.end(), group.begin(), group.end());
  return all;
}

const std::vector<std::string>& Arguments::texts(std::string_view key) const {
  static const std::vector<std::string> none;
  const auto found = values_.find(key);
  return found == values_.end() ? none : found->second;
}

std::string Arguments::text(std::string_view key) const {
  return has(key) ? texts(key).back() : std::string();
}

std::optional<double> Arguments::number(std::string_view key, double least) const {
  if (!has(key)) return std::nullopt;
  return parse_argument(key, text(key), least);
}

std::optional<int> Arguments::integer(std::string_view key, int least) const {
  if (!has(key)) return std::nullopt;
  return parse_argument(key, text(key), least);
}

std::vector<int> Arguments::integers(std::string_view key, int least) const {
  std::vector<int> values;
  for (const std::string& text : texts(key)) values.push_back(parse_argument(key, text, least));
  return values;
}

std::uint64_t Arguments::seed() const {
  return parse_argument<std::uint64_t>("--seed", text("--seed"), 0);
}

const std::vector<Command>& commands() {
  static const std::vector<Command> table = [] {
    std::vector<Command> all;
    for (const auto group : {estimation_commands, live_commands, bank_commands, fitting_commands,
                             text_commands, proxy_commands, shell_commands}) {
      for (Command& command : group()) all.push_back(std::move(command));
    }
    for (Command& command : all) {
      if (!command.run) continue;
      command.options =
          joined({command.options,
                  {{"--json", "Print JSON alone, with scores as fractions", "", Arity::flag},
                   {"--seed", "Seed of every random choice", "N", Arity::one, "0"},
                   {"--threads", "Threads to use; 0 is one for each core", "N", Arity::one, "0"}}});
    }
    return all;
  }();
  return table;
}

}  // namespace fewrun::cli
