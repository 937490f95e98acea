#include "cli/audit_command.hpp"

#include "cli/shared_options.hpp"
#include "fewrun/audit.hpp"

namespace fewrun::cli {
namespace {

Output run_audit(const Arguments& arguments) {
  const AuditOptions options{.count = arguments.integer("--count", 1),
                             .level = level_from(arguments),
                             .false_alarms = *arguments.number("--false-alarms"),
                             .seed = arguments.seed()};
  const auto audit_against_source = [&](const auto& calibration) {
    Source source = source_from(arguments, "SOURCE");
    source.with_traces = false;
    const LoadedBenchmarks loaded = load_benchmarks(source);
    Audit result = audit(calibration, loaded.benchmarks, options);
    result.warnings.insert(result.warnings.begin(), loaded.warnings.begin(), loaded.warnings.end());
    return result;
  };
  const std::string name = arguments.text("CAL");
  const Audit result = names_proxy_calibration(name)
                           ? audit_against_source(open_proxy_calibration(name))
                           : audit_against_source(calibration_from(arguments));
  const bool failed = arguments.has("--check") && !result.reasons.empty();
  return {report::audit_json(result), report::audit_text(result),
          failed ? ExitCode::gate_failed : ExitCode::success};
}

}  // namespace

Command audit_command() {
  return {
      "audit", "Check a calibration against systems since run in full",
      "fewrun audit swe-bench-verified new-runs.csv --systems systems.csv",
      joined({{calibration_option(),
               {.names = "SOURCE",
                .help = "A bank or result files with the new systems' full runs",
                .arity = Arity::many,
                .required = true},
               {"-n,--count", "Tasks for each estimate (default: 20, or a proxy's budget)", "N"},
               level_option(),
               {"--false-alarms", "The chance of asking to refit a sound calibration", "FRACTION",
                Arity::one, "0.05"},
               {"--check", "Exit with 1 if it should be refitted", "", Arity::flag}},
              reference_options()}),
      run_audit};
}

}  // namespace fewrun::cli
