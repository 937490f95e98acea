#include "proxy/pace/published.hpp"

#include <vector>

#include "fewrun/parallel.hpp"
#include "proxy/pace/predictor.hpp"
#include "proxy/pace/preference.hpp"

namespace fewrun::pace {
namespace {

/// The paper's loss: the mean absolute error in points, less Spearman's correlation.
int best_published_setting(const Eigen::MatrixXd& predicted, const Eigen::VectorXd& truth) {
  const Eigen::VectorXd true_ranks = unit_ranks(truth);
  Eigen::VectorXd losses(predicted.cols());
  for (int setting = 0; setting < losses.size(); ++setting) {
    losses[setting] = 100 * (predicted.col(setting) - truth).cwiseAbs().mean() -
                      unit_ranks(predicted.col(setting)).dot(true_ranks);
  }
  return first_argmin(losses);
}

}  // namespace

std::map<int, HeldOutForecast> published_protocol(const Data& data, std::span<const Fold> folds,
                                                  int budget) {
  std::vector<InnerFold> splits;
  std::vector<int> held_out;
  for (const Fold& fold : folds) {
    splits.push_back({Pool(data, fold.training), cohorts(data, fold.held_out)});
    held_out.insert(held_out.end(), fold.held_out.begin(), fold.held_out.end());
  }
  Eigen::MatrixXd predicted(data.sources.rows(), all_rules().size() * readout_count);
  parallel_for(static_cast<int>(splits.size()), [&](int split) {
    for (const Cohort& cohort : splits[split].held_out) {
      predicted(cohort.systems, Eigen::placeholders::all) =
          predict_by_all_settings(splits[split].pool, cohort, budget);
    }
  });
  const Eigen::VectorXd truth = data.labels.score(held_out);
  const int setting = best_published_setting(predicted(held_out, Eigen::placeholders::all), truth);
  const Eigen::VectorXd errors = predicted.col(setting)(held_out) - truth;
  const Rule rule = all_rules()[setting / readout_count];

  std::map<int, HeldOutForecast> results;
  std::map<int, Margins> margins;
  HeldOutPairs pairs;
  for (const auto& [pool, its_cohorts] : splits) {
    for (const Cohort& cohort : its_cohorts) {
      const Preference preference(pool, choose(pool, cohort.instances, rule, budget));
      for (const int system : cohort.systems) {
        results[system].forecast = forecast_with_errors(
            predicted(system, setting), std::span(errors.data(), errors.size()), pool);
        pairs.add(pool, system, margins[system] = preference.margins(data.sources.row(system)));
      }
    }
  }
  const int pair_setting = pairs.best_setting();
  for (auto& [system, result] : results) result.margins = margins[system].under(pair_setting);
  return results;
}

}  // namespace fewrun::pace
