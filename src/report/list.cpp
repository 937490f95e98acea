#include <fmt/format.h>

#include <numeric>

#include "fewrun/calibration.hpp"
#include "fewrun/terminal.hpp"
#include "report/figures.hpp"

namespace fewrun::report {
namespace {

std::optional<double> full_cost_usd(const Calibration& calibration) {
  const std::vector<double> costs = calibration.task_costs();
  return costs.empty() ? std::nullopt : std::optional(std::reduce(costs.begin(), costs.end()));
}

}  // namespace

Json list_json(std::span<const Calibration> calibrations) {
  Json all = Json::array();
  for (const Calibration& calibration : calibrations) {
    all.push_back({{"name", calibration.benchmark},
                   {"edition", edition_json(calibration.edition)},
                   {"tasks", calibration.tasks.size()},
                   {"references", calibration.references.size()},
                   {"date", calibration.date},
                   {"full_cost_usd", or_null(full_cost_usd(calibration))},
                   {"held_out", held_out_json(calibration.held_out)},
                   {"credits", calibration.credits}});
  }
  return {{"calibrations", all}, {"warnings", Json::array()}};
}

std::string list_text(std::span<const Calibration> calibrations) {
  TextRows rows{{"Name", "Edition", "Tasks", "References", "Newest", "Full run", "Error", "Sample",
                 "Coverage"}};
  for (const Calibration& calibration : calibrations) {
    rows.push_back({calibration.benchmark, std::to_string(calibration.edition),
                    std::to_string(calibration.tasks.size()),
                    std::to_string(calibration.references.size()), calibration.date,
                    full_cost_usd(calibration).transform(dollars).value_or("")});
    if (const auto& figures = calibration.held_out) {
      rows.back().insert(rows.back().end(), {points(figures->mae), points(figures->sample_mae),
                                             fmt::format("{:.0f}%", 100 * figures->coverage)});
    }
  }
  return columns(rows) +
         "\nError is in points, on held-out systems, from 20 tasks (or half of all, if fewer).\n"
         "Sample is that of a stratified sample, and coverage that of the 90% interval.\n"
         "`fewrun show NAME` gives the sources and their licences.\n";
}

}  // namespace fewrun::report
