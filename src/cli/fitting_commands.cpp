#include <fmt/ranges.h>

#include "cli/command.hpp"
#include "cli/prior_options.hpp"
#include "cli/report_option.hpp"
#include "cli/shared_options.hpp"
#include "fewrun/backtest.hpp"
#include "fewrun/calibration.hpp"
#include "fewrun/error.hpp"
#include "fewrun/terminal.hpp"
#include "methods/method.hpp"

namespace fewrun::cli {
namespace {

Option reference_source_option() {
  return {.names = "SOURCE",
          .help = "A bank, or any files, folders or archives that `import` reads",
          .arity = Arity::many,
          .required = true};
}

std::string method_names() {
  std::vector<std::string_view> names;
  for (const Method& method : methods()) names.push_back(method.name);
  return fmt::format("{}", fmt::join(names, ", "));
}

LoadedReferences references_from(const Arguments& arguments) {
  Source source = source_from(arguments, "SOURCE");
  source.with_traces = !arguments.has("--no-traces");
  return load_references(source);
}

Output fit_command(const Arguments& arguments) {
  const std::string path = arguments.text("--output");
  for (const std::string& source : arguments.texts("SOURCE")) {
    if (std::error_code absent; std::filesystem::equivalent(source, path, absent)) {
      fail("{}: is the source itself; write the calibration elsewhere", path);
    }
  }
  const LoadedReferences loaded = references_from(arguments);
  Calibration calibration =
      fit_calibration(loaded.references, arguments.text("--method"), {.seed = arguments.seed()});
  calibration.credits = arguments.texts("--credit");
  save_calibration(calibration, path);
  Output output{report::fit_json(calibration), report::fit_text(calibration, path)};
  output.json["path"] = path;
  output.json["warnings"] = loaded.warnings;
  return output;
}

Output backtest_command(const Arguments& arguments) {
  const ReportFile report_file(arguments);
  const LoadedReferences loaded = references_from(arguments);
  const References& references = loaded.references;
  BacktestOptions options{.holdout = arguments.has("--holdout")
                                         ? parse_holdout(arguments.text("--holdout"))
                                         : default_holdout(references.systems),
                          .budgets = arguments.integers("--budgets"),
                          .methods = arguments.texts("--method"),
                          .selections = {},
                          .level = level_from(arguments),
                          .draws = *arguments.integer("--draws", 1),
                          .with_metadata = arguments.has("--metadata"),
                          .per_dollar = arguments.has("--per-dollar"),
                          .batch = arguments.has("--batch"),
                          .seed = arguments.seed(),
                          .progress = report::progress_bar()};
  for (const std::string& name : arguments.texts("--select")) {
    options.selections.push_back(parse_selection(name));
  }
  options.priors = backtest_priors_from(arguments, references, options.holdout);
  if (report_file.wanted()) options.other_levels.assign_range(report::page_levels);
  BacktestResult result = backtest(references, options);
  result.warnings.insert(result.warnings.begin(), loaded.warnings.begin(), loaded.warnings.end());
  Output output{report::backtest_json(result, arguments.has("--predictions")),
                report::backtest_text(result)};
  if (arguments.has("--probes")) {
    const auto probes = probe_traces(references, arguments.seed());
    output.json["probes"] = report::probes_json(probes);
    output.text += "\n" + report::probes_text(probes);
  }
  return report_file.beside(std::move(output), [&] { return report::backtest_page(result); });
}

}  // namespace

std::vector<Command> fitting_commands() {
  const Options source_options =
      joined({reference_options(), {{"--no-traces", "Use outcomes alone", "", Arity::flag}}});
  return {{"fit", "Make a calibration from earlier systems' runs",
           "fewrun fit runs.csv --systems systems.csv -o mine.json",
           joined({{reference_source_option(),
                    {.names = "-o,--output",
                     .help = "The calibration file to write",
                     .value_name = "FILE",
                     .required = true},
                    {"--method", "One of " + method_names(), "NAME", Arity::one, "auto"},
                    {"--credit", "A source to credit in the calibration", "TEXT", Arity::many}},
                   source_options}),
           fit_command},
          {"backtest", "Measure methods on systems that they were not fitted to",
           "fewrun backtest runs.csv --systems systems.csv --holdout family --budgets 1,5,20",
           joined({{reference_source_option(),
                    {"--holdout",
                     "What to hold out together (default: the strictest that is known)",
                     "KIND",
                     Arity::one,
                     "",
                     {"system", "model", "family", "harness", "newest", "folds"}},
                    {"--budgets", "Numbers of tasks", "N,...", Arity::list, "1,5,20"},
                    {"--method", "Any of " + method_names() + ", guarantee", "NAME,...",
                     Arity::list, "auto"},
                    {"--select", "Any of best, fisher, stratified, random", "RULE,...", Arity::list,
                     "best"},
                    {"--draws", "Replays of each system where chance plays a part", "N", Arity::one,
                     "20"},
                    {"--metadata", "Tell each target's model, harness and date", "", Arity::flag},
                    {"--per-dollar", "Choose by information per dollar", "", Arity::flag},
                    {"--batch", "Choose all tasks before seeing any outcome", "", Arity::flag},
                    {"--probes", "Also measure what trace vectors give away", "", Arity::flag},
                    {"--predictions", "With --json: add every single prediction", "", Arity::flag},
                    level_option(),
                    report_option()},
                   backtest_prior_options(),
                   source_options}),
           backtest_command}};
}

}  // namespace fewrun::cli
