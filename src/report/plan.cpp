#include "fewrun/plan.hpp"

#include <fmt/format.h>

#include "core/names.hpp"
#include "fewrun/estimate.hpp"
#include "fewrun/terminal.hpp"
#include "report/figures.hpp"

namespace fewrun::report {

Json plan_json(const Plan& plan, std::span<const TaskFlags> flags) {
  Json json{{"benchmark", plan.benchmark},
            {"edition", edition_json(plan.edition)},
            {"select", plan.probabilities.empty() ? selection_name(plan.selection) : "guarantee"},
            {"tasks", plan.sets.front()},
            {"sets", plan.sets},
            {"cost_usd", or_null(plan.cost_usd)},
            {"prior", prior_json(plan.prior)},
            {"warnings", plan.warnings}};
  if (!plan.probabilities.empty()) json["probabilities"] = plan.probabilities;
  if (plan.until) json["until"] = outlook_json(*plan.until);
  for (const TaskFlags& set : flags) {
    json["flags"].push_back({{"arguments", set.words}, {"line", set.line}});
    for (const std::string& warning : set.warnings) json["warnings"].push_back(warning);
  }
  return json;
}

std::string until_text(const Outlook& outlook) {
  if (outlook.more_tasks == 0) {
    return fmt::format("The interval is already ±{} points.\n", points(outlook.half_width));
  }
  return fmt::format("±{} points will probably take {}{}.\n", points(outlook.half_width),
                     counted(outlook.more_tasks, "more task"),
                     outlook.cost_usd ? ", for about " + dollars(*outlook.cost_usd) : "");
}

}  // namespace fewrun::report
