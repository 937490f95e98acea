#include <fmt/ranges.h>

#include <ranges>

#include "commands/shared_options.hpp"
#include "core/output_file.hpp"
#include "fewrun/error.hpp"
#include "fewrun/proxy.hpp"
#include "proxy/pace/methods.hpp"

namespace fewrun::commands {
namespace {

/// The references' scores on the cheap benchmarks and on the target.
struct ProxyTableArguments {
  SourceArguments runs;
  ProxyTableOptions table;
  std::optional<Input> notes;

  void declare(Options& options) {
    options
        .add("SOURCE", runs.inputs,
             "A bank or result files with the same systems on the target and the sources")
        .required();
    options.add("--target", table.target, "The costly benchmark to predict", "NAME").required();
    options
        .add("--source-benchmark", table.sources, "Predict from these (default: all others)",
             "NAMES")
        .comma_separated();
    options
        .add("--exclude-benchmark", table.excluded_benchmarks, "Never predict from these", "NAMES")
        .comma_separated();
    options.add("--benchmarks", notes,
                "Table of each benchmark's capabilities and role (source or target)", "FILE");
    options.add("--instance-cost", table.instance_cost_usd,
                "The price of one cheap instance (default: as recorded)", "DOLLARS");
    options.add("--run-cost", table.run_cost_usd,
                "The price of one agent run on one task (default: as recorded)", "DOLLARS");
    runs.declare_systems(options);
    runs.declare_errors_as_failures(options);
    runs.declare_reading(options);
  }

  ProxyTable load(const Context& context) {
    table.seed = context.seed;
    if (InMemoryInputs in_memory; notes)
      table.notes = read_benchmark_notes(notes->add_to(in_memory), in_memory);
    const LoadedBenchmarks loaded = load_benchmarks(runs.source(context, false));
    ProxyTable made = make_proxy_table(loaded.benchmarks, table);
    prepend_warnings(made.warnings, loaded.warnings);
    return made;
  }
};

void declare_proxy_calibration(Options& options, Input& calibration) {
  options.add("CAL", calibration, "The file that `proxy fit` wrote")
      .of_kind(Kind::calibration)
      .required();
}

void declare_proxy_estimate(Options& options, ProxyEstimateOptions& estimating) {
  options
      .add("-n,--count", estimating.count,
           "Use the best N of the instances run (default: all of a plan; the proxy's budget of "
           "whole benchmarks)",
           "N")
      .at_least(1);
  declare_level(options, estimating.level);
}

struct ProxyFitCommand final : Operation {
  ProxyTableArguments table;
  double level = 0.9;
  std::optional<std::filesystem::path> path;  ///< Python may leave it out.
  ProxyFitOptions fitting;

  void declare(Options& options) override {
    table.declare(options);
    declare_level(options, level);
    options.add("-o,--output", path, "Where to write the proxy calibration", "CAL").required();
    options.add("-n,--budget", fitting.budget, "How many instances", "N").at_least(1);
    options.add(
        "--method", fitting.method,
        fmt::format("One of {}", fmt::join(pace::proxy_method_table() |
                                               std::views::transform(&pace::ProxyMethod::name),
                                           ", ")),
        "NAME");
    options
        .add("--holdout", fitting.holdout,
             "Tune and size intervals for a new family, or for a relative of the references",
             "KIND")
        .one_of({"family", "system"});
  }

  Output run(const Context& context) override {
    if (path) check_output(*path, OutputKind::proxy_calibration);
    fitting.seed = context.seed;
    const auto calibration =
        std::make_shared<ProxyCalibration>(fit_proxy(table.load(context), fitting));
    const ProxySummary summary = describe_proxy(*calibration, level);
    if (path) save_proxy_calibration(*calibration, *path);
    return {.json = report::proxy_fit_json(summary),
            .text = report::proxy_fit_text(summary),
            .fitted = {.proxy = calibration}};
  }
};

struct ProxyPlanCommand final : Operation {
  Input calibration;
  ProxyPlanOptions planning;
  std::string format = "auto";

  void declare(Options& options) override {
    declare_proxy_calibration(options, calibration);
    options
        .add("-n,--count", planning.count, "How many instances (default: the proxy's budget)", "N")
        .at_least(1);
    declare_rotation(options, planning.rotate);
    options
        .add("--exclude", planning.excluded,
             "Never choose these: a benchmark, BENCHMARK:ID, or an earlier plan's file", "WHAT")
        .of_kind(Kind::path)
        .comma_separated();
    options
        .add("--format", format, "lm-eval's flags, or a benchmark and an id on each line", "NAME")
        .one_of({"auto", "lm-eval", "ids"});
    declare_level(options, planning.level);
  }

  Output run(const Context& /*context*/) override {
    const ProxyPlan plan = plan_proxy(*proxy_calibration_of(calibration), planning);
    return {report::proxy_plan_json(plan), report::proxy_plan_text(plan, format)};
  }
};

struct ProxyEstimateCommand final : Operation {
  Input calibration;
  SourceArguments results;
  ProxyEstimateOptions estimating;

  void declare(Options& options) override {
    declare_proxy_calibration(options, calibration);
    options.add("RESULTS", results.inputs, "lm-eval's sample logs, or other result files")
        .required();
    declare_proxy_estimate(options, estimating);
    results.declare_system(options);
    results.declare_errors_as_failures(options);
    results.declare_reading(options);
  }

  Output run(const Context& context) override {
    const auto opened = proxy_calibration_of(calibration);
    const ProxyEstimate estimate =
        estimate_by_proxy(*opened, load_target(results.source(context, false)), estimating);
    return {report::proxy_estimate_json(estimate), report::proxy_estimate_text(estimate)};
  }
};

struct ProxyScreenCommand final : Operation {
  Input calibration;
  SourceArguments results;
  ProxyScreenOptions screening;

  void declare(Options& options) override {
    declare_proxy_calibration(options, calibration);
    options.add("RESULTS", results.inputs, "Every candidate's results on cheap instances")
        .required();
    declare_proxy_estimate(options, screening.estimate);
    options.add("--above", screening.above,
                "Keep those that may reach this score, not those that may be best", "FRACTION");
    results.declare_reading(options);
  }

  Output run(const Context& context) override {
    const auto opened = proxy_calibration_of(calibration);
    const LoadedBenchmarks loaded = load_benchmarks(results.source(context, false));
    screening.seed = context.seed;
    ProxyScreen screen = screen_by_proxy(*opened, loaded.benchmarks, screening);
    prepend_warnings(screen.warnings, loaded.warnings);
    return {report::proxy_screen_json(screen), report::proxy_screen_text(screen)};
  }
};

struct ProxyBacktestCommand final : Operation {
  ProxyTableArguments table;
  ProxyBacktestOptions testing;
  bool with_predictions = false;

  void declare(Options& options) override {
    table.declare(options);
    declare_level(options, testing.level);
    options.add("--budgets", testing.budgets, "Numbers of instances", "N,...")
        .comma_separated()
        .at_least(1);
    declare_holdout(options, testing.holdout,
                    "What to hold out (default: system, or folds with over 40 systems)");
    options
        .add("--method", testing.methods,
             fmt::format("all, or any of {}", fmt::join(proxy_methods(), ", ")), "M,...")
        .comma_separated();
    options.add("--draws", testing.draws, "Random sets for line-random", "N").at_least(1);
    options.add("--predictions", with_predictions, "With --json: list every forecast");
  }

  Output run(const Context& context) override {
    testing.seed = context.seed;
    testing.progress = context.progress;
    const ProxyBacktestResult result = backtest_proxy(table.load(context), testing);
    return {report::proxy_backtest_json(result, with_predictions),
            report::proxy_backtest_text(result)};
  }
};

}  // namespace

std::vector<Command> proxy_commands() {
  return {{"proxy", "Forecast an agent's score from cheap non-agentic benchmarks",
           "fewrun proxy fit bank.db --target agentdojo -o proxy.json"},
          {"proxy fit", "Choose cheap instances that predict a costly benchmark",
           "fewrun proxy fit bank.db --target agentdojo -o proxy.json",
           make_operation<ProxyFitCommand>},
          {"proxy plan", "List the instances to run, as lm-eval's flags where their rows are known",
           "fewrun proxy plan proxy.json --rotate 3", make_operation<ProxyPlanCommand>},
          {"proxy estimate", "Forecast the target's score from results on cheap instances",
           "fewrun proxy estimate proxy.json lm-eval-output/ --json > forecast.json",
           make_operation<ProxyEstimateCommand>},
          {"proxy screen", "Rank many candidates, and say which deserve agent runs",
           "fewrun proxy screen proxy.json lm-eval-output/", make_operation<ProxyScreenCommand>},
          {"proxy backtest", "Measure a proxy's error on held-out systems",
           "fewrun proxy backtest bank.db --target agentdojo --budgets 25,100 --method all",
           make_operation<ProxyBacktestCommand>}};
}

}  // namespace fewrun::commands
