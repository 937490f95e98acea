#include "commands/report_file.hpp"
#include "commands/shared_options.hpp"
#include "fewrun/error.hpp"
#include "fewrun/proxy_calibration.hpp"
#include "fewrun/show.hpp"

namespace fewrun::commands {
namespace {

struct ImportCommand final : Operation {
  std::filesystem::path bank;
  SourceArguments runs;

  void declare(Options& options) override {
    options.add("BANK", bank, "The bank, made if there is none").required();
    options.add("PATH", runs.inputs,
                "Tables, harness output, archives, leaderboard clones or other banks");
    options.add("--system", runs.system, "The system, where the files name one or none", "NAME");
    runs.declare_for_references(options);
  }

  Output run(const Context& context) override {
    const ImportResult result = import_runs(bank, runs.source(context));
    return {report::import_json(result), report::import_text(result)};
  }
};

struct ShowCommand final : Operation {
  Input shown;
  SourceArguments runs;
  ShowOptions showing;
  ReportFile page;

  void declare(Options& options) override {
    options.add("SOURCE", shown, "A bank, a calibration, or anything that import reads").required();
    page.declare(options);
    options.add("--summaries", showing.with_summaries, "Show a bank's summaries and grades");
    options.add("--system", showing.system, "Show this system's summaries", "NAME");
    options.add("--task", showing.task, "Show this task's summaries", "ID");
    runs.declare_for_references(options);
  }

  Output run(const Context& context) override {
    page.check();
    if (is_proxy_calibration(shown)) {
      if (page.wanted())
        fail("{}: a proxy calibration has no {}", shown.name, option_name("report"));
      const ProxySummary summary = describe_proxy(*proxy_calibration_of(shown));
      return {report::proxy_fit_json(summary), report::proxy_fit_text(summary)};
    }
    runs.inputs = {shown};
    showing.with_maps = page.wanted();
    showing.seed = context.seed;
    showing.with_summaries |= !showing.system.empty() || !showing.task.empty();
    const ShowResult result = shown.calibration || names_calibration(shown.name)
                                  ? show_calibration(*calibration_of(shown))
                                  : show_source(runs.source(context), showing);
    return page.beside({report::show_json(result), report::show_text(result)},
                       [=] { return report::show_page(result); });
  }
};

struct ListCommand final : Operation {
  void declare(Options& /*options*/) override {}

  Output run(const Context& /*context*/) override {
    std::vector<Calibration> shipped;
    for (const std::string& name : shipped_calibrations())
      shipped.push_back(open_calibration(shipped_editions(name).front()));
    return {report::list_json(shipped), report::list_text(shipped)};
  }
};

}  // namespace

std::vector<Command> bank_commands() {
  return {{"import", "Read result files, folders or archives into a bank",
           "fewrun import bank.db runs.csv traces.tar.xz --systems systems.csv",
           make_operation<ImportCommand>, "--system --systems --benchmark"},
          {"show", "Say what a bank or a calibration holds, and what looks wrong",
           "fewrun show bank.db", make_operation<ShowCommand>, "--report --benchmark"},
          {"list", "List the shipped calibrations, with their measured errors", "fewrun list",
           make_operation<ListCommand>}};
}

}  // namespace fewrun::commands
