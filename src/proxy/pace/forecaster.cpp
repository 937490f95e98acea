#include "proxy/pace/forecaster.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "math/distributions.hpp"
#include "proxy/pace/preference.hpp"

namespace fewrun::pace {
namespace {

double weighted_score(const Ensemble::Readouts& readouts, const Ensemble::Readouts& weights) {
  double total = 0;
  for (const auto& [scores, shares] : std::views::zip(readouts, weights))
    total += scores.dot(shares);
  return total / static_cast<double>(readouts.size());
}

}  // namespace

Forecaster::Forecaster(const Training& training, const Selector& selector,
                       std::span<const Rule> fold_rules, std::span<const int> available, int count)
    : training_(&training),
      selector_(selector),
      fold_selection_(training.pool, selector, available, count),
      ensemble_(training.pool, selector, selector.choose(training.pool, available, count)) {
  for (const Rule rule : all_rules()) {
    if (rule != selector.rule && !std::ranges::contains(fold_rules, rule)) continue;
    const HeldOutReadouts held_out = cross_validate(rule);
    if (rule == selector.rule) weights_ = readout_weights(held_out, -1);
    for (int fold = 0; fold < fold_rules.size(); ++fold) {
      if (fold_rules[fold] == rule) record_errors(held_out, fold);
    }
  }
}

Forecaster::HeldOutReadouts Forecaster::cross_validate(Rule rule) const {
  const Selector selector{selector_.method, rule, selector_.seed};
  HeldOutReadouts held_out;
  for (int fold = 0; fold < training_->folds.size(); ++fold) {
    const Pool& pool = training_->folds[fold].pool;
    for (const Cohort& cohort : training_->folds[fold].held_out) {
      Choice choice = fold_selection_.choose_in(pool, cohort, selector);
      if (choice.instances.empty()) continue;
      const Ensemble ensemble(pool, selector, std::move(choice));
      for (const int system : cohort.systems) {
        held_out.systems.push_back(system);
        held_out.folds.push_back(fold);
        held_out.readouts.push_back(ensemble.readouts(pool.data().sources.row(system)));
      }
    }
  }
  return held_out;
}

Ensemble::Readouts Forecaster::readout_weights(const HeldOutReadouts& held_out,
                                               int left_out_fold) const {
  const Data& data = training_->pool.data();
  Ensemble::Readouts weights = ensemble_.readouts(Eigen::RowVectorXd::Zero(data.instances()));
  for (std::size_t predictor = 0; predictor < weights.size(); ++predictor) {
    Eigen::ArrayXd errors = Eigen::ArrayXd::Zero(weights[predictor].size());
    int systems = 0;
    for (std::size_t row = 0; row < held_out.systems.size(); ++row) {
      if (held_out.folds[row] == left_out_fold) continue;
      errors +=
          (held_out.readouts[row][predictor].array() - data.labels.score[held_out.systems[row]])
              .abs();
      ++systems;
    }
    // The likelihood of Laplace errors, whose scale is the best read-out's mean error.
    const double least = errors.minCoeff();
    const Eigen::ArrayXd likelihood = (systems * (least - errors) / std::max(least, 1e-9)).exp();
    weights[predictor] = likelihood / likelihood.sum();
  }
  return weights;
}

void Forecaster::record_errors(const HeldOutReadouts& held_out, int fold) {
  const Ensemble::Readouts weights = readout_weights(held_out, fold);
  const Pool& pool = training_->folds[fold].pool;
  for (std::size_t row = 0; row < held_out.systems.size(); ++row) {
    if (held_out.folds[row] != fold) continue;
    const double truth = pool.data().labels.score[held_out.systems[row]];
    errors_.push_back({.system = held_out.systems[row],
                       .error = weighted_score(held_out.readouts[row], weights) - truth,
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
  forecast.score = std::clamp(weighted_score(ensemble_.readouts(scores), weights_), 0.0, 1.0);
  // As in any prediction interval, an error in the slope matters more far from the mean.
  const double sum_squares = (training_->pool.target().array() - centre).square().sum();
  forecast.scale *= std::sqrt(1 + square(forecast.score - centre) / std::max(sum_squares, 1e-9));
  return forecast;
}

Forecaster::Preferences Forecaster::preferences(const Eigen::MatrixXd& scores) const {
  HeldOutPairs pairs;
  for (const InnerFold& fold : training_->folds) {
    for (const Cohort& cohort : fold.held_out) {
      Choice choice = fold_selection_.choose_in(fold.pool, cohort, selector_);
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
