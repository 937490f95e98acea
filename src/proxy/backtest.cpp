#include "fewrun/proxy.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <atomic>
#include <set>

#include "fewrun/error.hpp"
#include "math/metrics.hpp"
#include "proxy/pace/published.hpp"
#include "proxy/skill.hpp"
#include "proxy/table.hpp"

namespace fewrun {
namespace {

constexpr std::string_view paper_method = "pace-paper";

/// One method at one budget.
struct ProxyArm {
  std::string name;
  const pace::ProxyMethod* method = nullptr;  ///< PACE, for the paper's protocol.
  int budget = 0;
  std::vector<std::vector<pace::HeldOutForecast>> by_system;  ///< One for each draw.
};

std::vector<ProxyArm> proxy_arms(const ProxyBacktestOptions& options, std::size_t systems) {
  if (options.draws < 1) fail("the number of draws is {}, but must be 1 or more", options.draws);
  const std::set<int> budgets(options.budgets.begin(), options.budgets.end());
  if (budgets.empty() || *budgets.begin() < 1) fail("each budget must be 1 or more");
  const std::vector<std::string> known = proxy_methods();
  std::vector<ProxyArm> arms;
  for (const std::string& name :
       std::ranges::contains(options.methods, "all") ? known : options.methods) {
    if (!std::ranges::contains(known, name))
      fail("there is no proxy method '{}'; choose from all, {}", name, fmt::join(known, ", "));
    for (const int budget : budgets) {
      arms.push_back({name, &pace::find_proxy_method(name == paper_method ? "pace" : name), budget,
                      std::vector<std::vector<pace::HeldOutForecast>>(systems)});
    }
  }
  return arms;
}

void run_proxy_arm(const pace::Training& training, std::span<const pace::Cohort> held_out,
                   const ProxyBacktestOptions& options, ProxyArm& arm) {
  const pace::Tuning tuning = pace::tune(training, *arm.method, arm.budget);
  const int draws = arm.method->chooser == pace::Chooser::random ? options.draws : 1;
  for (const auto& [systems, instances] : held_out) {
    const Eigen::MatrixXd scores = training.pool.data().sources(systems, Eigen::placeholders::all);
    for (int draw = 0; draw < draws; ++draw) {
      const pace::Selector selector{arm.method, tuning.rule, options.seed + draw};
      const pace::Forecaster forecaster(training, selector, tuning.fold_rules, instances,
                                        arm.budget);
      Eigen::MatrixXd margins;
      if (arm.method->has_pace) margins = forecaster.preferences(scores).margins;
      for (int row = 0; row < systems.size(); ++row) {
        const pace::Forecast forecast = forecaster.forecast(scores.row(row));
        arm.by_system[systems[row]].push_back(
            {forecast, arm.method->has_pace
                           ? Eigen::VectorXd(margins.row(row))
                           : Eigen::VectorXd(forecast.score - training.pool.target().array())});
      }
    }
  }
}

constexpr std::size_t fewest_training_systems = 3;

void run_proxy_fold(const ProxyTable& table, const Fold& fold, Holdout holdout,
                    const ProxyBacktestOptions& options, std::vector<ProxyArm>& arms) {
  if (fold.training.size() < fewest_training_systems) {
    fail("holding out by {} leaves only {} of {} systems to fit to; try {}", holdout_name(holdout),
         fold.training.size(), table.systems.size(), option_name("holdout", "system"));
  }
  const pace::Training training(table.data, proxy_inner_groups(table, fold.training, holdout));
  const std::vector<pace::Cohort> held_out = pace::cohorts(table.data, fold.held_out);
  for (ProxyArm& arm : arms) {
    if (arm.name != paper_method) run_proxy_arm(training, held_out, options, arm);
  }
}

ProxyBacktestRow collect_proxy_row(const ProxyTable& table, std::span<const Fold> folds,
                                   const ProxyArm& arm, const ProxyBacktestOptions& options) {
  const Eigen::VectorXd& truth = table.data.labels.score;
  ProxyBacktestRow row{
      .method = arm.name, .selection = std::string(arm.method->selection()), .budget = arm.budget};
  double pairs = 0;
  double right = 0;
  for (const Fold& fold : folds) {
    for (const int system : fold.held_out) {
      int draw = 0;
      for (const auto& [forecast, margins] : arm.by_system[system]) {
        const auto [low, high] = proxy_interval(forecast, options.level);
        row.predictions.push_back({system, draw++, truth[system], forecast.score, low, high});
        for (int rival = 0; rival < margins.size(); ++rival) {
          const double lead = pace::snapped(truth[system] - truth[fold.training[rival]]);
          pairs += static_cast<int>(lead != 0);
          right += static_cast<int>(lead != 0 && (margins[rival] > 0) == (lead > 0));
        }
      }
    }
  }
  row.accuracy = measure_accuracy(row.predictions, options.seed);
  if (pairs > 0) row.preference = right / pairs;
  return row;
}

double error_of_training_mean(const Eigen::VectorXd& truth, std::span<const Fold> folds) {
  double total = 0;
  double systems = 0;
  for (const Fold& fold : folds) {
    total += (truth(fold.held_out).array() - truth(fold.training).mean()).abs().sum();
    systems += fold.held_out.size();
  }
  return total / systems;
}

void add_proxy_backtest_warnings(ProxyBacktestResult& result) {
  std::set<int> too_large;
  for (const ProxyBacktestRow& row : result.rows) {
    if (row.budget > result.instances) too_large.insert(row.budget);
    if ((row.method != "auto" && row.method != "pace") || row.accuracy.mae < result.mean_mae)
      continue;
    result.warnings.push_back(fmt::format(
        "at a budget of {}, {} does not beat the mean of the references", row.budget, row.method));
  }
  if (!too_large.empty()) {
    result.warnings.push_back(fmt::format("there are only {} instances, for budgets of {}",
                                          result.instances, fmt::join(too_large, ", ")));
  }
  if (std::ranges::contains(result.rows, paper_method, &ProxyBacktestRow::method)) {
    result.warnings.emplace_back(
        "pace-paper is tuned on the held-out systems themselves; no new system will do as well");
  }
}

}  // namespace

std::vector<std::string> proxy_methods() {
  std::vector<std::string> names;
  for (const pace::ProxyMethod& method : pace::proxy_method_table()) {
    names.emplace_back(method.name);
    if (method.name == "pace") names.emplace_back(paper_method);
  }
  return names;
}

ProxyBacktestResult backtest_proxy(const ProxyTable& table, const ProxyBacktestOptions& options) {
  std::vector<ProxyArm> arms = proxy_arms(options, table.systems.size());
  const Holdout holdout =
      options.holdout.value_or(table.systems.size() > 40 ? Holdout::folds : Holdout::system);
  std::vector<Fold> folds =
      make_folds(table.systems, holdout, options.seed, std::span(table.data.labels.score));
  // The earliest systems have too few before them to fit a proxy to.
  while (holdout == Holdout::rolling && folds.size() > 1 &&
         folds.front().training.size() < fewest_training_systems)
    folds.erase(folds.begin());
  std::atomic<std::size_t> done = 0;
  parallel_for(static_cast<int>(folds.size()), [&](int fold) {
    run_proxy_fold(table, folds[fold], holdout, options, arms);
    if (options.progress) options.progress("backtest", ++done, folds.size());
  });

  ProxyBacktestResult result{.target = table.target,
                             .holdout = holdout,
                             .level = options.level,
                             .folds = static_cast<int>(folds.size()),
                             .instances = table.data.instances(),
                             .mean_mae = error_of_training_mean(table.data.labels.score, folds),
                             .warnings = table.warnings};
  for (const SystemInfo& system : table.systems) result.systems.push_back(system.name);
  for (ProxyArm& arm : arms) {
    if (arm.name == paper_method) {
      for (auto& [system, forecast] : pace::published_protocol(table.data, folds, arm.budget)) {
        arm.by_system[system].push_back(std::move(forecast));
      }
    }
    ProxyBacktestRow& row = result.rows.emplace_back(collect_proxy_row(table, folds, arm, options));
    const int used =
        row.selection == "all" ? result.instances : std::min(arm.budget, result.instances);
    row.worth =
        proxy_worth(table, row.selection == "none" ? 0 : used, row.accuracy.mae, result.mean_mae);
  }
  add_proxy_backtest_warnings(result);
  return result;
}

}  // namespace fewrun
