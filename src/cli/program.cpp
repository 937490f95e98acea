#include "cli/program.hpp"

#include <algorithm>

#include "cli/completions.hpp"
#include "cli/reference.hpp"
#include "core/file_io.hpp"
#include "core/resources.hpp"

namespace fewrun::cli {
namespace {

using commands::Context;
using commands::Output;

struct CompletionsCommand final : commands::Operation {
  std::string shell;

  void declare(commands::Options& options) override {
    options.add("SHELL", shell, "The shell").one_of({"bash", "zsh", "fish"}).required();
  }

  Output run(const Context& /*context*/) override {
    const std::string script = shell == "bash"  ? bash_completions()
                               : shell == "zsh" ? zsh_completions()
                                                : fish_completions();
    return {{{"shell", shell}, {"script", script}}, script};
  }
};

struct ExamplesCommand final : commands::Operation {
  void declare(commands::Options& /*options*/) override {}

  Output run(const Context& /*context*/) override {
    namespace fs = std::filesystem;
    Output output{{{"written", Json::array()}, {"warnings", Json::array()}}};
    fs::create_directories("examples");
    for (const auto& [name, content] : resources()) {
      if (!name.starts_with("examples/")) continue;
      if (fs::exists(name)) {
        if (read_file(name) != content)
          output.json["warnings"].push_back(
              fmt::format("{} differs from the example, and was left as it is", name));
        continue;
      }
      write_file_atomically(name, content);
      if (content.starts_with("#!"))
        fs::permissions(name, fs::perms::owner_exec, fs::perm_options::add);
      output.json["written"].push_back(name);
    }
    output.remark = "The simulated examples are in examples/.\n";
    return output;
  }
};

struct ReferenceCommand final : commands::Operation {
  void declare(commands::Options& /*options*/) override {}
  Output run(const Context& /*context*/) override {
    return {reference_json(), reference_markdown()};
  }
};

}  // namespace

const std::vector<commands::Command>& program_commands() {
  static const std::vector<commands::Command> table = [] {
    std::vector<commands::Command> all = commands::all_commands();
    all.push_back({"examples", "Write the manual's simulated files to the folder examples/",
                   "fewrun examples", commands::make_operation<ExamplesCommand>});
    all.push_back({"completions", "Print a script that completes commands and flags in a shell",
                   "source <(fewrun completions bash)",
                   commands::make_operation<CompletionsCommand>});
    all.push_back({"reference", "Print every command's options, as Markdown",
                   "fewrun reference --json", commands::make_operation<ReferenceCommand>});
    return all;
  }();
  return table;
}

const std::vector<Usage>& usages() {
  static const std::vector<Usage> table = [] {
    std::vector<Usage> all;
    for (const commands::Command& command : program_commands()) {
      Usage& usage = all.emplace_back(command.name, command.summary, command.example);
      usage.is_group = command.make == nullptr;
      if (!usage.is_group)
        usage.options.assign_range(commands::Invocation(command).options.declared());
      const auto others = std::ranges::stable_partition(usage.options, [&](const Option& option) {
        return !option.names.starts_with('-') ||
               (command.common + " ").contains(option.long_name() + " ");
      });
      if (!command.common.empty()) usage.common = others.begin() - usage.options.begin();
    }
    return all;
  }();
  return table;
}

}  // namespace fewrun::cli
