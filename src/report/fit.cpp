#include "fewrun/calibration.hpp"

#include <fmt/format.h>

#include "core/names.hpp"
#include "methods/method.hpp"

namespace fewrun::report {

Json fit_json(const Calibration& calibration) {
  return {{"benchmark", calibration.benchmark},
          {"method", calibration.method},
          {"systems", calibration.references.size()},
          {"tasks", calibration.tasks.size()},
          {"repeated_trials", calibration.repeated_trials},
          {"uses_traces", !calibration.model->spaces().empty()}};
}

std::string fit_text(const Calibration& calibration, const std::string& path) {
  const char* note = calibration.references.empty()
                         ? "With no references, estimates are those of a random sample."
                         : "`fewrun backtest` on the same source shows how far to trust it.";
  return fmt::format("Fitted '{}' to {} on {} of {}{}, and wrote {}\n{}\n", calibration.method,
                     counted(std::ssize(calibration.references), "system"),
                     counted(std::ssize(calibration.tasks), "task"), calibration.benchmark,
                     calibration.model->spaces().empty() ? "" : ", with traces", path, note);
}

}  // namespace fewrun::report
