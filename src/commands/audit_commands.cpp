#include "commands/shared_options.hpp"
#include "fewrun/audit.hpp"

namespace fewrun::commands {
namespace {

struct AuditCommand final : Operation {
  Input calibration;
  SourceArguments runs;
  AuditOptions auditing;
  bool check = false;

  void declare(Options& options) override {
    declare_calibration(options, calibration);
    options.add("SOURCE", runs.inputs, "A bank or result files with the new systems' full runs")
        .required();
    options
        .add("-n,--count", auditing.count,
             "Tasks for each estimate (default: 20, or a proxy's budget)", "N")
        .at_least(1);
    declare_level(options, auditing.level);
    options.add("--false-alarms", auditing.false_alarms,
                "The chance of asking to refit a sound calibration", "FRACTION");
    options.add("--check", check, "Exit with 1 if it should be refitted");
    runs.declare_for_references(options);
  }

  Output run(const Context& context) override {
    auditing.seed = context.seed;
    const auto audit_against_runs = [&](const auto& opened) {
      const LoadedBenchmarks loaded = load_benchmarks(runs.source(context, false));
      Audit result = audit(opened, loaded.benchmarks, auditing);
      prepend_warnings(result.warnings, loaded.warnings);
      return result;
    };
    const Audit result = is_proxy_calibration(calibration)
                             ? audit_against_runs(*proxy_calibration_of(calibration))
                             : audit_against_runs(calibration_of(calibration));
    return {report::audit_json(result), report::audit_text(result),
            check && !result.reasons.empty() ? ExitCode::gate_failed : ExitCode::success};
  }
};

}  // namespace

std::vector<Command> audit_commands() {
  return {{"audit", "Check a calibration against systems since run in full",
           "fewrun audit swe-bench-verified new-runs.csv --systems systems.csv",
           make_operation<AuditCommand>}};
}

}  // namespace fewrun::commands
