#include "proxy/pace/training.hpp"

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

#include "fewrun/parallel.hpp"
#include "math/distributions.hpp"
#include "proxy/pace/predictor.hpp"

namespace fewrun::pace {
namespace {

std::vector<int> systems_outside(const std::vector<std::vector<int>>& groups, int left_out) {
  std::vector<int> systems;
  for (int group = 0; group < groups.size(); ++group) {
    if (group != left_out)
      systems.insert(systems.end(), groups[group].begin(), groups[group].end());
  }
  std::ranges::sort(systems);
  return systems;
}

/// By rule, the held-out systems' absolute errors, summed over systems and read-outs.
Eigen::VectorXd rule_errors(const InnerFold& fold, int budget) {
  Eigen::VectorXd total = Eigen::VectorXd::Zero(std::ssize(all_rules()) * readout_count);
  for (const Cohort& cohort : fold.held_out) {
    const Eigen::VectorXd truth = fold.pool.data().labels.score(cohort.systems);
    const Eigen::MatrixXd predicted = predict_by_all_settings(fold.pool, cohort, budget);
    total += (predicted.colwise() - truth).cwiseAbs().colwise().sum();
  }
  return total.reshaped(readout_count, std::ssize(all_rules())).colwise().sum();
}

}  // namespace

Training::Training(const Data& data, const std::vector<std::vector<int>>& groups)
    : pool(data, systems_outside(groups, -1)) {
  std::vector<std::optional<Pool>> pools(groups.size());
  parallel_for(static_cast<int>(groups.size()),
               [&](int group) { pools[group].emplace(data, systems_outside(groups, group)); });
  for (std::size_t group = 0; group < groups.size(); ++group) {
    folds.push_back({.pool = std::move(*pools[group]), .held_out = cohorts(data, groups[group])});
  }
}

Tuning tune(const Training& training, const ProxyMethod& method, int budget) {
  if (!method.has_pace) return {.fold_rules = std::vector<Rule>(training.folds.size())};
  Eigen::MatrixXd errors(all_rules().size(), training.folds.size());
  parallel_for(static_cast<int>(errors.cols()),
               [&](int fold) { errors.col(fold) = rule_errors(training.folds[fold], budget); });
  const Eigen::VectorXd total = errors.rowwise().sum();
  Tuning tuning{.rule = all_rules()[first_argmin(total)]};
  for (int fold = 0; fold < errors.cols(); ++fold) {
    tuning.fold_rules.push_back(all_rules()[first_argmin(total - errors.col(fold))]);
  }
  return tuning;
}

Eigen::MatrixXd predict_by_all_settings(const Pool& pool, const Cohort& cohort, int budget) {
  std::vector<Choice> choices = choose_by_all_rules(pool, cohort.instances, budget);
  Eigen::MatrixXd predicted(cohort.systems.size(), choices.size() * readout_count);
  std::optional<Predictor> predictor;
  for (int rule = 0; rule < choices.size(); ++rule) {
    predictor = Predictor(pool, std::move(choices[rule]), all_rules()[rule].global_rank,
                          predictor ? &*predictor : nullptr);
    for (int row = 0; row < predicted.rows(); ++row) {
      predicted.row(row).segment(rule * readout_count, readout_count) =
          predictor->readouts(pool.data().sources.row(cohort.systems[row]));
    }
  }
  return predicted;
}

int first_argmin(const Eigen::VectorXd& values) {
  const double bound = values.minCoeff() + 1e-7;
  int index = 0;
  while (values[index] > bound) ++index;
  return index;
}

Forecast forecast_with_errors(double score, std::span<const double> errors, const Pool& pool) {
  const Eigen::VectorXd& target = pool.target();
  auto count = static_cast<double>(errors.size());
  double squares = std::inner_product(errors.begin(), errors.end(), errors.begin(), 0.0);
  if (errors.size() < 3) {
    count = static_cast<double>(target.size() - 1);
    squares = (target.array() - target.mean()).square().sum() * (1 + 1.0 / target.size());
  }
  // The scale is at least the target scores' mean bootstrap standard error, and at least 0.005.
  const double least = std::max(pool.data().labels.noise(pool.systems()).mean(), 0.005);
  return {.score = score,
          .scale = std::max(std::sqrt(squares / count), least),
          .degrees_of_freedom = count};
}

double Forecast::quantile(double probability) const {
  return std::clamp(score + scale * student_quantile(probability, degrees_of_freedom), 0.0, 1.0);
}

double Forecast::sd() const {
  return scale * std::sqrt(degrees_of_freedom / std::max(degrees_of_freedom - 2, 0.5));
}

}  // namespace fewrun::pace
