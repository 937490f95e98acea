#include <fmt/ranges.h>

#include <ranges>

#include "commands/report_file.hpp"
#include "commands/shared_options.hpp"
#include "core/file_io.hpp"
#include "fewrun/backtest.hpp"
#include "fewrun/error.hpp"
#include "fewrun/show.hpp"
#include "methods/method.hpp"

namespace fewrun::commands {
namespace {

std::string method_names() {
  return fmt::to_string(fmt::join(methods() | std::views::transform(&Method::name), ", "));
}

struct ReferenceArguments : SourceArguments {
  bool no_traces = false;

  void declare(Options& options) {
    options.add("SOURCE", inputs, "A bank, or any files, folders or archives that `import` reads")
        .required();
    declare_for_references(options);
    options.add("--no-traces", no_traces, "Use outcomes alone");
  }

  [[nodiscard]] LoadedReferences load(const Context& context) const {
    return load_references(source(context, !no_traces));
  }
};

struct FitCommand final : Operation {
  ReferenceArguments references;
  std::optional<std::filesystem::path> path;  ///< Python may leave it out.
  std::string method = "auto";
  std::vector<std::string> credits;

  void declare(Options& options) override {
    references.declare(options);
    options.add("-o,--output", path, "The calibration file to write", "FILE").required();
    options.add("--method", method, "One of " + method_names(), "NAME");
    options.add("--credit", credits, "A source to credit in the calibration", "TEXT");
  }

  Output run(const Context& context) override {
    const std::string name = path.value_or("");
    for (const Input& source : references.inputs) {
      if (std::error_code absent; std::filesystem::equivalent(source.name, name, absent)) {
        fail("{}: is the source itself; write the calibration elsewhere", name);
      }
    }
    if (path) require_writable(*path);
    LoadedReferences loaded = references.load(context);
    loaded.warnings.append_range(check_references(loaded.references));
    const auto calibration = std::make_shared<Calibration>(
        fit_calibration(loaded.references, method, {.seed = context.seed}));
    calibration->credits = credits;
    if (path) save_calibration(*calibration, *path);
    Output output{.json = report::fit_json(*calibration),
                  .text = report::fit_text(*calibration, name),
                  .fitted = {.calibration = calibration}};
    output.json["path"] = name;
    output.json["warnings"] = loaded.warnings;
    return output;
  }
};

struct BacktestCommand final : Operation {
  ReferenceArguments references;
  std::optional<Holdout> holdout;
  BacktestOptions testing;
  PriorArguments prior;
  bool with_probes = false;
  bool with_predictions = false;
  ReportFile page;

  void declare(Options& options) override {
    references.declare(options);
    declare_holdout(options, holdout,
                    "What to hold out together (default: the strictest that is known)");
    options.add("--budgets", testing.budgets, "Numbers of tasks", "N,...").comma_separated();
    options.add("--method", testing.methods, "Any of " + method_names() + ", guarantee", "NAME,...")
        .comma_separated();
    options
        .add("--select", testing.selections, "Any of best, fisher, stratified, random", "RULE,...")
        .comma_separated();
    options.add("--draws", testing.draws, "Replays of each system where chance plays a part", "N")
        .at_least(1);
    options.add("--metadata", testing.with_metadata, "Tell each target's model, harness and date");
    options.add("--per-dollar", testing.per_dollar, "Choose by information per dollar");
    options.add("--batch", testing.batch, "Choose all tasks before seeing any outcome");
    options.add("--probes", with_probes, "Also measure what trace vectors give away");
    options.add("--predictions", with_predictions, "With --json: add every single prediction");
    declare_level(options, testing.level);
    page.declare(options);
    prior.declare(options,
                  "Start each target from its score on another benchmark in this bank, table or "
                  "calibration; or from one fixed SCORE[:SD]");
  }

  Output run(const Context& context) override {
    page.check();
    const auto [loaded, warnings] = references.load(context);
    testing.holdout = holdout ? *holdout : default_holdout(loaded.systems);
    testing.seed = context.seed;
    testing.progress = context.progress;
    if (const std::optional<PriorOptions> options = prior.prior_options()) {
      testing.priors =
          backtest_priors(loaded, prior.source->name, *options, testing.holdout, context.seed);
    }
    if (page.wanted()) testing.other_levels.assign_range(report::page_levels);
    BacktestResult result = backtest(loaded, testing);
    prepend_warnings(result.warnings, warnings);
    Output output{report::backtest_json(result, with_predictions), report::backtest_text(result)};
    if (with_probes) {
      const std::vector<ProbeRow> probes = probe_traces(loaded, context.seed);
      output.json["probes"] = report::probes_json(probes);
      output.text += "\n" + report::probes_text(probes);
    }
    return page.beside(std::move(output), [&] { return report::backtest_page(result); });
  }
};

}  // namespace

std::vector<Command> fitting_commands() {
  return {{"fit", "Make a calibration from earlier systems' runs",
           "fewrun fit runs.csv --systems systems.csv -o mine.json", make_operation<FitCommand>},
          {"backtest", "Measure methods on systems that they were not fitted to",
           "fewrun backtest runs.csv --systems systems.csv --holdout family --budgets 1,5,20",
           make_operation<BacktestCommand>}};
}

}  // namespace fewrun::commands
