#include "fewrun/proxy.hpp"

#include <algorithm>
#include <map>

#include "core/names.hpp"
#include "estimation/rotation.hpp"
#include "fewrun/error.hpp"
#include "fewrun/parallel.hpp"
#include "fewrun/task_flags.hpp"
#include "proxy/exclusions.hpp"
#include "proxy/pace/forecaster.hpp"
#include "proxy/pace/selection.hpp"
#include "proxy/pace/training.hpp"
#include "proxy/skill.hpp"
#include "proxy/table.hpp"

namespace fewrun {
namespace {

ProxySet describe_proxy_set(const ProxyCalibration& calibration, const pace::Training& training,
                            std::span<const int> instances, double level) {
  const pace::Forecaster forecaster =
      forecaster_of(calibration, training, instances, static_cast<int>(instances.size()));
  const auto [low, high] = proxy_interval(forecaster.typical_forecast(), level);
  ProxySet set{.skill = measure_proxy_skill(forecaster.errors()), .half_width = (high - low) / 2};
  std::map<std::string, std::vector<int>> rows;
  bool all_placed = true;
  for (const int index : instances) {
    const std::string& benchmark = calibration.table.benchmark_of(index);
    const auto& [id, position] = calibration.table.instances[index];
    set.instances.push_back({benchmark, id, position});
    all_placed &= position.has_value();
    if (position) rows[benchmark].push_back(*position);
  }
  if (all_placed) {
    TaskFlags flags = lm_eval_flags(rows);
    set.lm_eval_words = std::move(flags.words);
    set.lm_eval_line = std::move(flags.line);
  }
  return set;
}

}  // namespace

ProxyPlan plan_proxy(const ProxyCalibration& calibration, const ProxyPlanOptions& options) {
  const int wanted = options.count.value_or(calibration.budget);
  check_rotation(wanted, options.rotate);
  const pace::Training training = training_of(calibration);
  const InstancesLeft left = instances_without(calibration.table, options.excluded);
  const std::vector<int> order =
      selector_of(calibration).order(training.pool, left.instances, wanted);
  if (order.empty()) fail("every instance on which the references differ is excluded");
  const int count = std::min(wanted, static_cast<int>(order.size()));
  const std::vector<std::vector<int>> sets = pace::deal_sets(order, count, options.rotate);

  ProxyPlan plan{.target = calibration.table.target,
                 .sets = std::vector<ProxySet>(sets.size()),
                 .overlap = largest_overlap(sets),
                 .warnings = left.warnings};
  parallel_for(options.rotate, [&](int set) {
    plan.sets[set] = describe_proxy_set(calibration, training, sets[set], options.level);
  });
  if (count < wanted) {
    plan.warnings.push_back(
        fmt::format("the references differ on only {} of those left", counted(count, "instance")));
  }
  if (plan.overlap > 0) {
    plan.warnings.push_back(fmt::format(
        "{} informative instances are too few for {} separate sets: two share up to {:.0f}%",
        order.size(), sets.size(), 100 * plan.overlap));
  }
  for (std::size_t set = 0; set < sets.size(); ++set) {
    const auto warning = plan.sets[set].skill.warning();
    if (!warning) continue;
    plan.warnings.push_back(sets.size() == 1 ? *warning
                                             : fmt::format("set {}: {}", set + 1, *warning));
  }
  return plan;
}

}  // namespace fewrun
