#include "cli/command.hpp"
#include "cli/report_option.hpp"
#include "cli/shared_options.hpp"
#include "fewrun/error.hpp"
#include "fewrun/proxy.hpp"
#include "fewrun/proxy_calibration.hpp"
#include "fewrun/show.hpp"

namespace fewrun::cli {
namespace {

Output run_import(const Arguments& arguments) {
  const ImportResult result = import_runs(arguments.text("BANK"), source_from(arguments, "PATH"));
  return {report::import_json(result), report::import_text(result)};
}

Output run_show(const Arguments& arguments) {
  const ReportFile report_file(arguments);
  const std::string path = arguments.text("SOURCE");
  if (names_proxy_calibration(path)) {
    if (report_file.wanted()) fail("{}: a proxy calibration has no --report", path);
    const auto result = describe_proxy(open_proxy_calibration(path));
    return {report::proxy_fit_json(result), report::proxy_fit_text(result)};
  }
  const ShowResult result =
      names_calibration(path)
          ? show_calibration(open_calibration(path))
          : show_source(source_from(arguments, "SOURCE"),
                        {.with_maps = report_file.wanted(), .seed = arguments.seed()});
  return report_file.beside({report::show_json(result), report::show_text(result)},
                            [&] { return report::show_page(result); });
}

}  // namespace

std::vector<Command> bank_commands() {
  return {
      {.name = "import",
       .summary = "Read result files, folders or archives into a bank",
       .example = "fewrun import bank.db runs.csv traces.tar.xz --systems systems.csv",
       .options =
           joined({{{.names = "BANK", .help = "The bank, made if there is none", .required = true},
                    {.names = "PATH",
                     .help = "Tables, harness output, archives, leaderboard clones or other banks",
                     .arity = Arity::many},
                    {"--system", "The system, where the files name one or none", "NAME"}},
                   reference_options()}),
       .run = run_import},
      {.name = "show",
       .summary = "Say what a bank or a calibration holds, and what looks wrong",
       .example = "fewrun show bank.db",
       .options = joined({{{.names = "SOURCE",
                            .help = "A bank, a calibration, or anything that import reads",
                            .required = true},
                           report_option()},
                          reference_options()}),
       .run = run_show},
  };
}

}  // namespace fewrun::cli
