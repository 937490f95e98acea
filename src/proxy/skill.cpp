#include "proxy/skill.hpp"

#include <cmath>
#include <numbers>
#include <vector>

#include "fewrun/error.hpp"
#include "math/distributions.hpp"
#include "math/metrics.hpp"

namespace fewrun {

std::optional<std::string> ProxySkill::warning() const {
  if (beats_mean) return std::nullopt;
  if (systems < 3) {
    return "too few references ran instances like these to check the proxy, so it is not known to "
           "beat the mean of the references";
  }
  return fmt::format(
      "the proxy does not {}beat the mean of the references: its held-out error is {:.1f} points, "
      "against {:.1f} (standard error of the difference {:.1f})",
      mae < mean_mae ? "clearly " : "", 100 * mae, 100 * mean_mae, 100 * gain_se);
}

ProxySkill measure_proxy_skill(std::span<const pace::CrossValidationError> errors) {
  ProxySkill skill{.systems = static_cast<int>(errors.size())};
  std::vector<double> gains;
  for (const pace::CrossValidationError& held_out : errors) {
    skill.mae += std::abs(held_out.error) / skill.systems;
    skill.mean_mae += std::abs(held_out.error_of_mean) / skill.systems;
    gains.push_back(std::abs(held_out.error_of_mean) - std::abs(held_out.error));
  }
  if (skill.systems < 3) return skill;
  skill.gain_se = bootstrap_se(gains);
  const double needed = student_quantile(0.9, skill.systems - 1) * skill.gain_se;
  skill.beats_mean = pace::snapped(skill.mean_mae - skill.mae - needed) > 0;
  return skill;
}

std::optional<double> ProxyWorth::cost_fraction() const {
  return cost_usd && runs_cost_usd > 0 ? std::optional(*cost_usd / *runs_cost_usd) : std::nullopt;
}

ProxyWorth proxy_worth(const ProxyTable& table, int instances, double mae, double mean_mae) {
  const double tasks = table.target_tasks;
  const double variance = tasks * table.data.labels.noise.array().square().mean();
  const auto runs_for = [&](double error) {
    return 1 / (std::numbers::pi / 2 * square(error) / std::max(variance, 1e-12) + 1 / tasks);
  };
  ProxyWorth worth{.runs = runs_for(mae),
                   .runs_beyond_mean = std::max(runs_for(mae) - runs_for(mean_mae), 0.0)};
  if (table.instance_cost_usd) worth.cost_usd = instances * *table.instance_cost_usd;
  if (table.run_cost_usd) worth.runs_cost_usd = worth.runs * *table.run_cost_usd;
  return worth;
}

std::pair<double, double> proxy_interval(const pace::Forecast& forecast, double level) {
  if (!(level > 0 && level < 1)) {
    fail("the level is {}, but must lie between 0 and 1, such as 0.9", level);
  }
  return {forecast.quantile((1 - level) / 2), forecast.quantile((1 + level) / 2)};
}

}  // namespace fewrun
