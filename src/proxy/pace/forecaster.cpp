#include "proxy/pace/forecaster.hpp"

#include <algorithm>
#include <utility>

#include "math/distributions.hpp"
#include "proxy/pace/preference.hpp"

namespace fewrun::pace {

Forecaster::Forecaster(const Training& training, const Tuning& tuning,
                       std::span<const int> available, int count)
    : training_(&training),
      rule_(tuning.rule),
      fold_selection_(training.pool, rule_, available, count),
      predictor_(training.pool, choose(training.pool, available, rule_, count), rule_.global_rank) {
  for (const Rule rule : all_rules()) {
    if (rule != rule_ && !std::ranges::contains(tuning.fold_rules, rule)) continue;
    const HeldOutReadouts held_out = cross_validate(rule);
    if (rule == rule_) weights_ = readout_weights(held_out, -1);
    for (int fold = 0; fold < tuning.fold_rules.size(); ++fold) {
      if (tuning.fold_rules[fold] == rule) record_errors(held_out, fold);
    }
  }
}

Forecaster::HeldOutReadouts Forecaster::cross_validate(Rule rule) const {
  HeldOutReadouts held_out;
  for (int fold = 0; fold < training_->folds.size(); ++fold) {
    const Pool& pool = training_->folds[fold].pool;
    for (const Cohort& cohort : training_->folds[fold].held_out) {
      Choice choice = fold_selection_.choose_in(pool, cohort, rule);
      if (choice.instances.empty()) continue;
      const Predictor predictor(pool, std::move(choice), rule.global_rank);
      for (const int system : cohort.systems) {
        held_out.systems.push_back(system);
        held_out.folds.push_back(fold);
        held_out.readouts.push_back(predictor.readouts(pool.data().sources.row(system)));
      }
    }
  }
  return held_out;
}

Eigen::RowVectorXd Forecaster::readout_weights(const HeldOutReadouts& held_out,
                                               int left_out_fold) const {
  const Eigen::VectorXd& truth = training_->pool.data().labels.score;
  Eigen::ArrayXd errors = Eigen::ArrayXd::Zero(readout_count);
  int systems = 0;
  for (std::size_t row = 0; row < held_out.systems.size(); ++row) {
    if (held_out.folds[row] == left_out_fold) continue;
    errors += (held_out.readouts[row].array() - truth[held_out.systems[row]]).abs();
    ++systems;
  }
  // The likelihood of Laplace errors, whose scale is the best read-out's mean error.
  const double least = errors.minCoeff();
  const Eigen::ArrayXd likelihood = (systems * (least - errors) / std::max(least, 1e-9)).exp();
  return likelihood / likelihood.sum();
}

void Forecaster::record_errors(const HeldOutReadouts& held_out, int fold) {
  const Eigen::RowVectorXd weights = readout_weights(held_out, fold);
  const Pool& pool = training_->folds[fold].pool;
  for (std::size_t row = 0; row < held_out.systems.size(); ++row) {
    if (held_out.folds[row] != fold) continue;
    const double truth = pool.data().labels.score[held_out.systems[row]];
    errors_.push_back({.system = held_out.systems[row],
                       .error = held_out.readouts[row].dot(weights) - truth,
                       .error_of_mean = pool.target().mean() - truth});
  }
}

Forecast Forecaster::typical_forecast() const {
  std::vector<double> errors(errors_.size());
  std::ranges::transform(errors_, errors.begin(), &CrossValidationError::error);
  return forecast_with_errors(training_->pool.target().mean(), errors, training_->pool);
}

Forecast Forecaster::forecast(const Scores& scores) const {
  Forecast forecast = typical_forecast();
  const double centre = forecast.score;
  forecast.score = std::clamp(predictor_.readouts(scores).dot(weights_), 0.0, 1.0);
  // As in any prediction interval, an error in the slope matters more far from the mean.
  const double sum_squares = (training_->pool.target().array() - centre).square().sum();
  forecast.scale *= std::sqrt(1 + square(forecast.score - centre) / std::max(sum_squares, 1e-9));
  return forecast;
}

Forecaster::Preferences Forecaster::preferences(const Eigen::MatrixXd& scores) const {
  HeldOutPairs pairs;
  for (const InnerFold& fold : training_->folds) {
    for (const Cohort& cohort : fold.held_out) {
      Choice choice = fold_selection_.choose_in(fold.pool, cohort, rule_);
      if (choice.instances.empty()) continue;
      const Preference preference(fold.pool, std::move(choice));
      for (const int system : cohort.systems) {
        pairs.add(fold.pool, system, preference.margins(fold.pool.data().sources.row(system)));
      }
    }
  }
  const int setting = pairs.best_setting();
  const Eigen::Vector2d platt = pairs.fit_platt_scaling(setting);

  const Preference preference(training_->pool, choice());
  Eigen::MatrixXd margins(scores.rows(), training_->pool.target().size());
  for (int row = 0; row < scores.rows(); ++row) {
    margins.row(row) = preference.margins(scores.row(row)).under(setting);
  }
  return {.margins = margins, .probabilities = margins.unaryExpr([&](double margin) {
            return sigmoid(platt[0] * margin + platt[1]);
          })};
}

}  // namespace fewrun::pace
