#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "calibration/fitted_model.hpp"
#include "commands/shared_options.hpp"
#include "core/names.hpp"
#include "fewrun/audit.hpp"
#include "methods/method.hpp"

namespace fewrun::commands {
namespace {

struct AuditCommand final : Operation {
  Input calibration;
  SourceArguments runs;
  AuditOptions auditing;
  bool check = false;

  void declare(Options& options) override {
    options.add("CAL", calibration, "A calibration file, or the name of a shipped one")
        .of_kind(Kind::calibration)
        .required();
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
    Audit result;
    if (is_proxy_calibration(calibration)) {
      result = audit_against_runs(*proxy_calibration_of(calibration));
    } else {
      const auto opened = calibration_of(calibration);
      result = audit_against_runs(opened);
      if (reads_only_files()) {
        result.refresh = fit_command(*opened, {});
        result.retire = retiring_command(*opened, result, false);
        result.retire_saturated = retiring_command(*opened, result, true);
      }
    }
    return {report::audit_json(result), report::audit_text(result),
            check && !result.reasons.empty() ? ExitCode::gate_failed : ExitCode::success};
  }

  [[nodiscard]] bool reads_only_files() const {
    const auto is_in_memory = [](const Input& input) { return input.data || input.calibration; };
    return std::ranges::none_of(runs.inputs, is_in_memory) &&
           std::ranges::none_of(std::array{calibration, runs.systems, runs.tasks}, is_in_memory);
  }

  [[nodiscard]] std::string retiring_command(const Calibration& opened, const Audit& result,
                                             bool saturated) const {
    std::vector<std::string> tasks;
    for (const SuspectTask& one : result.suspects) {
      if ((one.cause == SuspectTask::Cause::saturated) == saturated) tasks.push_back(one.task);
    }
    return tasks.empty() ? "" : fit_command(opened, tasks);
  }

  /// Takes in the new runs, without these tasks. It writes a new file, so that plans and runs begun
  /// on the old one can be finished.
  [[nodiscard]] std::string fit_command(const Calibration& opened,
                                        std::span<const std::string> retired) const {
    std::vector<std::string> words{"fewrun", "fit"};
    const auto add = [&](const char* flag, const std::string& value) {
      if (!value.empty()) words.insert(words.end(), {flag, value});
    };
    const bool extends = is_default_method(opened);
    add(extends ? "--base" : "--method", extends ? calibration.name : opened.method);
    if (!extends) words.emplace_back("EARLIER_RUNS");
    for (const Input& input : runs.inputs) words.push_back(input.name);
    add("--benchmark", runs.benchmark);
    add("--systems", runs.systems.name);
    add("--tasks", runs.tasks.name);
    for (const std::string& column : runs.columns) add("--column", column);
    for (const std::string& metric : runs.metrics) add("--metric", metric);
    if (runs.errors_as_failures) words.emplace_back("--errors-as-failures");
    if (runs.same_system) words.emplace_back("--same-system");
    for (const std::string& task : retired) words.push_back("--retire=" + task);
    const std::string stem = opened.edition > 0
                                 ? opened.benchmark
                                 : std::filesystem::path(calibration.name).stem().string();
    add("-o", stem + "-refreshed.json");
    return fmt::to_string(fmt::join(words | std::views::transform(shell_quoted), " "));
  }
};

}  // namespace

std::vector<Command> audit_commands() {
  return {{"audit", "Check a calibration against systems since run in full",
           "fewrun audit swe-bench-verified new-runs.csv --systems systems.csv",
           make_operation<AuditCommand>, "--check --systems"}};
}

}  // namespace fewrun::commands
