#include "cli/command.hpp"
#include "cli/completions.hpp"
#include "cli/reference.hpp"

namespace fewrun::cli {
namespace {

Output completions_command(const Arguments& arguments) {
  const std::string shell = arguments.text("SHELL");
  const std::string script = shell == "bash"  ? bash_completions()
                             : shell == "zsh" ? zsh_completions()
                                              : fish_completions();
  return {{{"shell", shell}, {"script", script}}, script};
}

Output reference_command(const Arguments& /*arguments*/) {
  return {reference_json(), reference_markdown()};
}

}  // namespace

std::vector<Command> shell_commands() {
  return {{"completions",
           "Print a script that completes commands and flags in a shell",
           "source <(fewrun completions bash)",
           {{.names = "SHELL",
             .help = "The shell",
             .choices = {"bash", "zsh", "fish"},
             .required = true}},
           completions_command},
          {"reference",
           "Print every command's options, as Markdown",
           "fewrun reference --json",
           {},
           reference_command}};
}

}  // namespace fewrun::cli
