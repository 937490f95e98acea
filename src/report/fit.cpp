#include "fewrun/fit.hpp"

#include <fmt/ranges.h>

#include "core/names.hpp"
#include "methods/method.hpp"
#include "report/figures.hpp"

namespace fewrun::report {
namespace {

std::string accuracy_note(const Calibration& calibration, bool backtested) {
  if (calibration.references.empty())
    return "With no references, estimates are those of a random sample.";
  if (!calibration.held_out) {
    return backtested ? "Its error is not measured: that needs a held-out system that ran nearly "
                        "all tasks."
                      : "Its error was not measured.";
  }
  const HeldOut& figures = *calibration.held_out;
  return fmt::format("Held out: {}.\nIt {} a plain sample{}.", held_out_text(figures),
                     figures.mae < figures.sample_mae ? "beats" : "does not beat",
                     figures.systems < 10 ? ", but so few systems say little" : "");
}

std::string fitted_text(const Calibration& calibration, const std::string& path, bool backtested) {
  std::vector<std::string> evidence = calibration.model->efforts();
  if (!calibration.model->spaces().empty()) evidence.insert(evidence.begin(), "traces");
  return fmt::format("Fitted '{}' to {} on {} of {}{}{}, and wrote {}\n{}\n", calibration.method,
                     counted(std::ssize(calibration.references), "system"),
                     counted(std::ssize(calibration.tasks), "task"), calibration.benchmark,
                     evidence.empty() ? "" : ", with ", fmt::join(evidence, ", "), path,
                     accuracy_note(calibration, backtested));
}

}  // namespace

Json fit_json(const FitResult& result) {
  const Calibration& calibration = result.calibration;
  return {{"benchmark", calibration.benchmark},
          {"method", calibration.method},
          {"systems", calibration.references.size()},
          {"tasks", calibration.tasks.size()},
          {"repeated_trials", calibration.repeated_trials},
          {"uses_traces", !calibration.model->spaces().empty()},
          {"uses_effort", calibration.model->efforts()},
          {"held_out", held_out_json(calibration.held_out)},
          {"systems_added", result.systems_added},
          {"runs_added", result.runs_added},
          {"tasks_added", result.tasks_added},
          {"tasks_retired", result.tasks_retired},
          {"warnings", result.warnings}};
}

std::string fit_text(const FitResult& result, const std::string& path) {
  std::string changes;
  if (result.has_base) {
    changes +=
        fmt::format("Added {} and {} to the base.\n", counted(result.systems_added, "system"),
                    counted(result.runs_added, "run"));
  }
  if (result.tasks_retired + result.tasks_added > 0) {
    changes += fmt::format("Retired {} and added {}; all scores are restated on today's tasks.\n",
                           counted(result.tasks_retired, "task"), result.tasks_added);
  }
  return changes + fitted_text(result.calibration, path, result.backtested);
}

}  // namespace fewrun::report
