#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <map>

#include "cli/program.hpp"
#include "core/notice.hpp"
#include "core/resources.hpp"
#include "fewrun/error.hpp"
#include "fewrun/terminal.hpp"

namespace fewrun::cli {
namespace {

using commands::ExitCode;
using commands::Invocation;

std::function<bool()> watch_for_signals() {
  static std::atomic<bool> stop_was_asked = false;
  struct sigaction action{};
  action.sa_handler = [](int) { stop_was_asked = true; };
  action.sa_flags = SA_RESTART | SA_RESETHAND;  // A second Ctrl-C ends the program at once.
  for (const int number : {SIGINT, SIGTERM}) sigaction(number, &action, nullptr);
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on file size is then an error, as a full disk is.
  return [] { return stop_was_asked.load(); };
}

void declare_option(CLI::App& parser, const Option& option, const std::string& group) {
  if (option.kind == Kind::flag) {
    parser.add_flag(option.names)->description(option.help)->group(group);
    return;
  }
  CLI::Option* declared = parser.add_option(option.names)->description(option.help)->group(group);
  declared->type_name(option.value_name)->required(option.is_required);
  if (!option.default_text.empty()) declared->default_str(option.default_text);
  if (!option.choices.empty()) declared->check(CLI::IsMember(option.choices));
  if (option.arity == Arity::one) return;
  declared->take_all();
  if (option.arity == Arity::list) declared->delimiter(',');
  if (declared->get_positional()) declared->expected(1, -1)->allow_extra_args();
}

/// Said at once and not with the result, since a run would by then have paid for every task.
void warn_if_fraction(const Option& option, const std::string& text) {
  const double points = std::strtod(text.c_str(), nullptr);
  if (points <= 0 || points > 0.2) return;
  fmt::println(stderr, "warning: {0} {1:g} asks for ±{1:g} points; for ±{2:g}%, write {0} {2:g}",
               option.long_name(), points, 100 * points);
}

void set_options(const CLI::App& parser, const commands::Options& options) {
  for (std::size_t index = 0; index < options.declared().size(); ++index) {
    const Option& option = options.declared()[index];
    std::vector<commands::Value> values;
    for (const std::string& text : parser.get_option(option.long_name())->results()) {
      values.push_back(option.kind == Kind::flag ? commands::Value(true) : text);
      if (option.kind == Kind::points) warn_if_fraction(option, text);
    }
    options.set(index, values);
  }
}

ExitCode run_and_print(Invocation& invocation) {
  set_notice_handler(
      [](std::string_view message) { fmt::println(stderr, "{}", report::printable(message)); });
  invocation.context.progress = report::progress_bar();
  invocation.context.watch_for_interruption = watch_for_signals;
  const commands::Output output = invocation.run();
  const bool as_json = invocation.context.json;
  fmt::print("{}", as_json ? json_text(output.json, 2) + "\n" : report::printable(output.text));
  if (std::fflush(stdout) != 0) fail("the output could not be written");
  if (as_json) return output.exit_code;
  fmt::print(stderr, "{}", output.remark);
  for (const Json& warning : output.json.value("warnings", Json::array())) {
    fmt::println(stderr, "warning: {}", report::printable(warning.get<std::string>()));
  }
  return output.exit_code;
}

ExitCode dispatch(int argc, char** argv) {
  CLI::App program("Estimate an agent's full-benchmark score from a few task runs.", "fewrun");
  program.set_version_flag("--version", fmt::format("fewrun {}", version()));
  program.require_subcommand(0, 1);
  std::map<std::string, CLI::App*> parsers;
  for (const Usage& usage : usages()) {
    const std::size_t space = usage.name.find(' ');
    CLI::App* parent =
        space == std::string::npos ? &program : parsers.at(usage.name.substr(0, space));
    CLI::App* parser = parent->add_subcommand(usage.name.substr(space + 1), usage.summary);
    parser->footer("Example: " + usage.example);
    for (std::size_t at = 0; const Option& option : usage.options)
      declare_option(*parser, option,
                     at++ < usage.common || usage.common == 0 ? "OPTIONS" : "MORE OPTIONS");
    parsers[usage.name] = parser;
  }

  try {
    program.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return program.exit(error) == 0 ? ExitCode::success : ExitCode::bad_input;
  }
  for (const commands::Command& command : program_commands()) {
    const CLI::App& parser = *parsers.at(command.name);
    if (command.make == nullptr || !parser.parsed()) continue;
    Invocation invocation(command);
    set_options(parser, invocation.options);
    return run_and_print(invocation);
  }
  fmt::print(stderr, "{}", program.help());
  return ExitCode::bad_input;
}

}  // namespace
}  // namespace fewrun::cli

int main(int argc, char** argv) {
  try {
    return static_cast<int>(fewrun::cli::dispatch(argc, argv));
  } catch (const std::bad_alloc&) {
    fmt::print(stderr, "fewrun: there is not enough memory for this input\n");
    return static_cast<int>(fewrun::commands::ExitCode::bad_input);
  } catch (const std::exception& error) {
    fmt::print(stderr, "fewrun: {}\n", fewrun::report::printable(error.what()));
    return static_cast<int>(fewrun::commands::ExitCode::bad_input);
  }
}
