#include <fmt/ranges.h>

#include "cli/audit_command.hpp"
#include "cli/command.hpp"
#include "cli/shared_options.hpp"
#include "fewrun/error.hpp"
#include "fewrun/proxy.hpp"
#include "fewrun/proxy_calibration.hpp"
#include "fewrun/terminal.hpp"

namespace fewrun::cli {
namespace {

Source untraced_source_from(const Arguments& arguments, std::string_view key) {
  Source source = source_from(arguments, key);
  source.with_traces = false;
  return source;
}

ProxyTable proxy_table_from(const Arguments& arguments) {
  ProxyTableOptions options{.target = arguments.text("--target"),
                            .sources = arguments.texts("--source-benchmark"),
                            .excluded_benchmarks = arguments.texts("--exclude-benchmark"),
                            .seed = arguments.seed()};
  if (arguments.has("--benchmarks")) {
    options.notes = read_benchmark_notes(arguments.text("--benchmarks"));
  }
  const LoadedBenchmarks loaded = load_benchmarks(untraced_source_from(arguments, "SOURCE"));
  ProxyTable table = make_proxy_table(loaded.benchmarks, options);
  table.warnings.insert(table.warnings.begin(), loaded.warnings.begin(), loaded.warnings.end());
  return table;
}

ProxyEstimateOptions proxy_estimate_options_from(const Arguments& arguments) {
  return {.count = arguments.integer("--count", 1), .level = level_from(arguments)};
}

Output proxy_fit_command(const Arguments& arguments) {
  const std::filesystem::path output = arguments.text("--output");
  if (std::filesystem::is_regular_file(output) && std::filesystem::file_size(output) > 0 &&
      !names_proxy_calibration(output)) {
    fail("{}: exists and is not a proxy calibration, so it is not overwritten", output.string());
  }
  const ProxyCalibration calibration =
      fit_proxy(proxy_table_from(arguments), {.budget = *arguments.integer("--budget", 1),
                                              .holdout = parse_holdout(arguments.text("--holdout")),
                                              .seed = arguments.seed()});
  const ProxySummary summary = describe_proxy(calibration, level_from(arguments));
  save_proxy_calibration(calibration, output);
  return {report::proxy_fit_json(summary), report::proxy_fit_text(summary)};
}

Output proxy_plan_command(const Arguments& arguments) {
  const ProxyPlan plan = plan_proxy(open_proxy_calibration(arguments.text("CAL")),
                                    {.count = arguments.integer("--count", 1),
                                     .rotate = *arguments.integer("--rotate", 1),
                                     .excluded = arguments.texts("--exclude"),
                                     .level = level_from(arguments)});
  return {report::proxy_plan_json(plan), report::proxy_plan_text(plan, arguments.text("--format"))};
}

Output proxy_estimate_command(const Arguments& arguments) {
  const ProxyCalibration calibration = open_proxy_calibration(arguments.text("CAL"));
  const ProxyEstimate estimate =
      estimate_by_proxy(calibration, load_target(untraced_source_from(arguments, "RESULTS")),
                        proxy_estimate_options_from(arguments));
  return {report::proxy_estimate_json(estimate), report::proxy_estimate_text(estimate)};
}

Output proxy_screen_command(const Arguments& arguments) {
  const ProxyCalibration calibration = open_proxy_calibration(arguments.text("CAL"));
  const LoadedBenchmarks loaded = load_benchmarks(untraced_source_from(arguments, "RESULTS"));
  ProxyScreen screen = screen_by_proxy(calibration, loaded.benchmarks,
                                       {.estimate = proxy_estimate_options_from(arguments),
                                        .above = arguments.number("--above"),
                                        .seed = arguments.seed()});
  screen.warnings.insert(screen.warnings.begin(), loaded.warnings.begin(), loaded.warnings.end());
  return {report::proxy_screen_json(screen), report::proxy_screen_text(screen)};
}

Output proxy_backtest_command(const Arguments& arguments) {
  std::optional<Holdout> holdout;
  if (arguments.has("--holdout")) holdout = parse_holdout(arguments.text("--holdout"));
  const ProxyBacktestResult result =
      backtest_proxy(proxy_table_from(arguments), {.holdout = holdout,
                                                   .budgets = arguments.integers("--budgets", 1),
                                                   .methods = arguments.texts("--method"),
                                                   .level = level_from(arguments),
                                                   .draws = *arguments.integer("--draws", 1),
                                                   .seed = arguments.seed(),
                                                   .progress = report::progress_bar()});
  return {report::proxy_backtest_json(result, arguments.has("--predictions")),
          report::proxy_backtest_text(result)};
}

Options proxy_table_options() {
  return {
      {.names = "SOURCE",
       .help = "A bank or result files with the same systems on the target and the sources",
       .arity = Arity::many,
       .required = true},
      {.names = "--target",
       .help = "The costly benchmark to predict",
       .value_name = "NAME",
       .required = true},
      {"--source-benchmark", "Predict from these (default: all others)", "NAMES", Arity::list},
      {"--exclude-benchmark", "Never predict from these", "NAMES", Arity::list},
      {"--benchmarks", "Table of each benchmark's capability and role (source or target)", "FILE"},
      {"--systems", "Table of each system's model, family, harness and date", "FILE"},
      {"--errors-as-failures", "Score 0 for runs that the infrastructure broke", "", Arity::flag},
      level_option()};
}

Option proxy_calibration_option() {
  return {.names = "CAL", .help = "The file that `proxy fit` wrote", .required = true};
}

Options proxy_result_options(const std::string& help) {
  return {proxy_calibration_option(),
          {.names = "RESULTS", .help = help, .arity = Arity::many, .required = true},
          {"-n,--count",
           "Use the best N of the instances run (default: all of a plan; the proxy's budget of "
           "whole benchmarks)",
           "N"},
          level_option()};
}

}  // namespace

std::vector<Command> proxy_commands() {
  return {
      {"proxy", "Forecast an agent's score from cheap non-agentic benchmarks",
       "fewrun proxy fit bank.db --target agentdojo -o proxy.json"},
      {"proxy fit", "Choose cheap instances that predict a costly benchmark",
       "fewrun proxy fit bank.db --target agentdojo -o proxy.json",
       joined({proxy_table_options(),
               {{.names = "-o,--output",
                 .help = "Where to write the proxy calibration",
                 .value_name = "CAL",
                 .required = true},
                {"-n,--budget", "How many instances", "N", Arity::one, "100"},
                {"--holdout",
                 "Tune and size intervals for a new family, or for a relative of the references",
                 "KIND",
                 Arity::one,
                 "family",
                 {"family", "system"}}}}),
       proxy_fit_command},
      {"proxy plan",
       "List the instances to run, as lm-eval's flags where their rows are known",
       "fewrun proxy plan proxy.json --rotate 3",
       {proxy_calibration_option(),
        {"-n,--count", "How many instances (default: the proxy's budget)", "N"},
        {"--rotate", "Give this many near-equal sets with little overlap", "K", Arity::one, "1"},
        {"--exclude", "Never choose these: a benchmark, BENCHMARK:ID, or an earlier plan's file",
         "WHAT", Arity::list},
        {"--format",
         "lm-eval's flags, or a benchmark and an id on each line",
         "NAME",
         Arity::one,
         "auto",
         {"auto", "lm-eval", "ids"}},
        level_option()},
       proxy_plan_command},
      {"proxy estimate", "Forecast the target's score from results on cheap instances",
       "fewrun proxy estimate proxy.json lm-eval-output/ --json > forecast.json",
       joined({proxy_result_options("lm-eval's sample logs, or other result files"),
               result_options()}),
       proxy_estimate_command},
      {"proxy screen", "Rank many candidates, and say which deserve agent runs",
       "fewrun proxy screen proxy.json lm-eval-output/",
       joined({proxy_result_options("Every candidate's results on cheap instances"),
               {{"--above", "Keep those that may reach this score, not those that may be best",
                 "FRACTION"}}}),
       proxy_screen_command},
      {"proxy backtest", "Measure a proxy's error on held-out systems",
       "fewrun proxy backtest bank.db --target agentdojo --budgets 25,100 --method all",
       joined({proxy_table_options(),
               {{"--budgets", "Numbers of instances", "N,...", Arity::list, "100"},
                {"--holdout",
                 "What to hold out (default: system, or folds with over 40 systems)",
                 "KIND",
                 Arity::one,
                 "",
                 {"system", "model", "family", "harness", "newest", "folds"}},
                {"--method", fmt::format("all, or any of {}", fmt::join(proxy_methods(), ", ")),
                 "M,...", Arity::list, "pace"},
                {"--draws", "Random sets for line-random", "N", Arity::one, "20"},
                {"--predictions", "With --json: list every forecast", "", Arity::flag}}}),
       proxy_backtest_command},
      audit_command()};
}

}  // namespace fewrun::cli
