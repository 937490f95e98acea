#include "fewrun/proxy_calibration.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <ranges>
#include <utility>

#include "core/names.hpp"
#include "fewrun/error.hpp"
#include "proxy/pace/forecaster.hpp"
#include "proxy/pace/pool.hpp"
#include "proxy/pace/training.hpp"
#include "proxy/skill.hpp"
#include "proxy/table.hpp"

namespace fewrun {
namespace {

std::vector<CapabilityShare> capability_profile(const ProxyTable& table, const pace::Pool& pool,
                                                std::span<const int> chosen) {
  std::map<std::string, CapabilityShare> shares;
  const std::vector<int> informative = pool.informative(table.all_instances());
  const auto total = static_cast<double>(informative.size());
  for (int source = 0; source < std::ssize(table.sources); ++source) {
    const auto is_its = [&](int instance) { return table.data.benchmark[instance] == source; };
    for (const std::string& capability : capabilities_in(table.sources[source].capability)) {
      for (const int instance : informative | std::views::filter(is_its)) {
        CapabilityShare& share = shares[capability];
        share.pool_share += 1 / total;
        share.correlation += pool.correlation(instance);
      }
      if (shares.contains(capability))
        shares[capability].chosen += static_cast<int>(std::ranges::count_if(chosen, is_its));
    }
  }

  std::vector<CapabilityShare> profile;
  for (auto& [capability, share] : shares) {
    share.capability = capability;
    share.share = share.chosen / static_cast<double>(chosen.size());
    share.correlation /= share.pool_share * total;
    profile.push_back(std::move(share));
  }
  std::ranges::stable_sort(profile, std::greater(), &CapabilityShare::chosen);
  return profile;
}

}  // namespace

ProxyCalibration fit_proxy(ProxyTable table, const ProxyFitOptions& options) {
  if (options.budget < 1) fail("the budget is {}, but must be 1 or more", options.budget);
  const pace::ProxyMethod& method = pace::find_proxy_method(options.method);
  std::vector<int> systems(table.systems.size());
  std::iota(systems.begin(), systems.end(), 0);
  ProxyCalibration calibration{.table = std::move(table),
                               .budget = options.budget,
                               .seed = options.seed,
                               .method = options.method};
  calibration.inner_groups = proxy_inner_groups(calibration.table, systems, options.holdout);
  const pace::Training training = training_of(calibration);
  const std::vector<int> informative = training.pool.informative(calibration.table.all_instances());
  if (informative.empty()) {
    fail(
        "no source instance tells the systems apart: each needs scores from 3 systems, not all "
        "the same");
  }
  if (method.chooser == pace::Chooser::all)
    calibration.budget = static_cast<int>(informative.size());
  calibration.tuning = pace::tune(training, method, options.budget);
  return calibration;
}

ProxySummary describe_proxy(const ProxyCalibration& calibration, double level) {
  const ProxyTable& table = calibration.table;
  const pace::Training training = training_of(calibration);
  const pace::Forecaster forecaster =
      forecaster_of(calibration, training, table.all_instances(), calibration.budget);
  const std::vector<int>& chosen = forecaster.choice().instances;
  const auto [low, high] = proxy_interval(forecaster.typical_forecast(), level);
  ProxySummary summary{.target = table.target,
                       .systems = static_cast<int>(table.systems.size()),
                       .inner_folds = static_cast<int>(training.folds.size()),
                       .sources = static_cast<int>(table.sources.size()),
                       .instances_total = table.data.instances(),
                       .instances = static_cast<int>(chosen.size()),
                       .missing_share = table.data.sources.array().isNaN().cast<double>().mean(),
                       .rule = calibration.tuning.rule,
                       .skill = measure_proxy_skill(forecaster.errors()),
                       .level = level,
                       .half_width = (high - low) / 2,
                       .profile = capability_profile(table, training.pool, chosen),
                       .warnings = table.warnings,
                       .method = calibration.method};
  if (summary.skill.systems > 0)
    summary.worth =
        proxy_worth(table, summary.instances, summary.skill.mae, summary.skill.mean_mae);
  if (!forecaster.converged())
    summary.warnings.emplace_back("the lasso did not converge, so its forecasts may be far off");
  if (summary.instances < calibration.budget) {
    summary.warnings.push_back(fmt::format("the references differ on only {}, so {} cannot be used",
                                           counted(summary.instances, "instance"),
                                           calibration.budget));
  }
  if (const auto warning = summary.skill.warning()) summary.warnings.push_back(*warning);
  return summary;
}

}  // namespace fewrun
