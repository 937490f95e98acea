#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <cstdio>
#include <exception>
#include <map>

#include "cli/command.hpp"
#include "core/resources.hpp"
#include "fewrun/error.hpp"
#include "fewrun/parallel.hpp"
#include "fewrun/terminal.hpp"

namespace fewrun::cli {
namespace {

void declare_option(CLI::App& parser, const Option& option) {
  if (option.arity == Arity::flag) {
    parser.add_flag(option.names)->description(option.help);
    return;
  }
  CLI::Option* declared = parser.add_option(option.names)->description(option.help);
  declared->type_name(option.value_name)->required(option.required);
  if (!option.default_value.empty()) declared->default_str(option.default_value);
  if (!option.choices.empty()) declared->check(CLI::IsMember(option.choices));
  if (option.arity == Arity::one) return;
  declared->take_all();
  if (option.arity == Arity::list) declared->delimiter(',');
  if (declared->get_positional()) declared->expected(1, -1)->allow_extra_args();
}

Arguments parsed_arguments(const CLI::App& parser, const Command& command) {
  std::map<std::string, std::vector<std::string>, std::less<>> values;
  for (const Option& option : command.options) {
    auto& given = values[option.key()] = parser.get_option(option.key())->results();
    if (!given.empty() || option.default_value.empty()) continue;
    given = option.arity == Arity::list ? CLI::detail::split(option.default_value, ',')
                                        : std::vector{option.default_value};
  }
  return Arguments(std::move(values));
}

ExitCode run_command(const Command& command, const Arguments& arguments) {
  Output output;
  with_threads(*arguments.integer("--threads"), [&] { output = command.run(arguments); });
  const bool as_json = arguments.has("--json");
  fmt::print("{}", as_json ? json_text(output.json, 2) + "\n" : report::printable(output.text));
  if (std::fflush(stdout) != 0) fail("the output could not be written");
  if (!as_json && output.json.contains("warnings")) {
    for (const Json& warning : output.json["warnings"]) {
      fmt::print(stderr, "warning: {}\n", report::printable(warning.get<std::string>()));
    }
  }
  return output.exit_code;
}

ExitCode dispatch(int argc, char** argv) {
  CLI::App program("Estimate an agent's full-benchmark score from a few task runs.", "fewrun");
  program.set_version_flag("--version", fmt::format("fewrun {}", version()));
  program.require_subcommand(0, 1);
  std::map<std::string, CLI::App*> parsers;
  for (const Command& command : commands()) {
    const std::size_t space = command.name.find(' ');
    CLI::App* parent =
        space == std::string::npos ? &program : parsers.at(command.name.substr(0, space));
    CLI::App* parser = parent->add_subcommand(command.name.substr(space + 1), command.summary);
    parser->footer("Example: " + command.example);
    for (const Option& option : command.options) declare_option(*parser, option);
    parsers[command.name] = parser;
  }

  try {
    program.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return program.exit(error) == 0 ? ExitCode::success : ExitCode::bad_input;
  }
  for (const Command& command : commands()) {
    const CLI::App& parser = *parsers.at(command.name);
    if (command.run && parser.parsed()) {
      return run_command(command, parsed_arguments(parser, command));
    }
  }
  fmt::print(stderr, "{}", program.help());
  return ExitCode::bad_input;
}

}  // namespace
}  // namespace fewrun::cli

int main(int argc, char** argv) {
  try {
    return static_cast<int>(fewrun::cli::dispatch(argc, argv));
  } catch (const std::exception& error) {
    fmt::print(stderr, "fewrun: {}\n", fewrun::report::printable(error.what()));
    return static_cast<int>(fewrun::cli::ExitCode::bad_input);
  }
}
