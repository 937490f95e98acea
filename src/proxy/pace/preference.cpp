#include "proxy/pace/preference.hpp"

#include <algorithm>
#include <utility>

#include "math/linear_algebra.hpp"
#include "proxy/pace/embedding.hpp"
#include "proxy/pace/predictor.hpp"

namespace fewrun::pace {
namespace {

/// Minimises the mean log loss plus `penalty` / 2 times the squared weights, by Newton's method.
Eigen::VectorXd fit_logistic(const Eigen::MatrixXd& features, const Eigen::VectorXd& outcomes,
                             double penalty) {
  const auto rows = static_cast<double>(features.rows());
  Eigen::VectorXd weights = Eigen::VectorXd::Zero(features.cols());
  for (int iteration = 0; iteration < 50; ++iteration) {
    const Eigen::VectorXd log_odds = features * weights;
    const Eigen::ArrayXd chance = 1 / (1 + (-log_odds.array()).exp());
    const Eigen::VectorXd residuals = chance.matrix() - outcomes;
    const Eigen::VectorXd gradient = features.transpose() * residuals / rows + penalty * weights;
    if (gradient.norm() < 1e-9) break;
    const Eigen::MatrixXd weighted = features.array().colwise() * (chance * (1 - chance) / rows);
    Eigen::MatrixXd hessian = features.transpose() * weighted;
    hessian.diagonal().array() += penalty;
    weights -= solve_positive_definite(hessian, gradient);
  }
  return weights;
}

Eigen::VectorXd fit_pair_weights(const Pool& pool, const Eigen::MatrixXd& coordinates) {
  constexpr double penalty = 0.1;
  const std::vector<int>& systems = pool.systems();
  Eigen::MatrixXd differences(systems.size() * (systems.size() - 1) / 2, coordinates.cols());
  Eigen::VectorXd wins(differences.rows());
  for (int first = 0, pair = 0; first < systems.size(); ++first) {
    for (int second = 0; second < first; ++second, ++pair) {
      differences.row(pair) = coordinates.row(first) - coordinates.row(second);
      wins[pair] = pool.data().labels.wins(systems[first], systems[second]);
    }
  }
  return fit_logistic(differences, wins, penalty);
}

}  // namespace

Preference::Preference(const Pool& pool, Choice choice) : choice_(std::move(choice)) {
  const auto fit_rank = [&](const Embedding& embedding, int rank, Strengths& strengths) {
    const int used = std::min(rank, embedding.rank());
    const Eigen::MatrixXd coordinates = embedding.training.leftCols(used);
    const Eigen::VectorXd weights = fit_pair_weights(pool, coordinates);
    strengths.slopes.resize(embedding.projection.rows(), max_rank);
    strengths.training.resize(coordinates.rows(), max_rank);
    strengths.slopes.col(rank - 1) = embedding.projection.leftCols(used) * weights;
    strengths.training.col(rank - 1) = coordinates * weights;
  };
  const Embedding local = local_embedding(pool, choice_.local);
  for (int rank = 1; rank <= max_rank; ++rank) {
    fit_rank(local, rank, local_);
    fit_rank(global_embedding(pool, choice_.global, rank), rank, global_);
  }
}

Margins Preference::margins(const Scores& scores) const {
  const auto side_margins = [&](const Strengths& side, const std::vector<int>& instances) {
    const Eigen::RowVectorXd chosen = scores(instances);
    const Eigen::RowVectorXd strength = chosen * side.slopes;
    return Eigen::MatrixXd(-(side.training.rowwise() - strength));
  };
  Margins margins{.local = side_margins(local_, choice_.local),
                  .global = side_margins(global_, choice_.global)};
  for (int tenths = 0; tenths <= 10; ++tenths) {
    margins.local_weights[tenths] = local_weight(choice_, tenths);
  }
  return margins;
}

Eigen::VectorXd Margins::under(int setting) const {
  const double weight = local_weights[setting / (max_rank * max_rank)];
  const auto blend = weight * local.col(setting / max_rank % max_rank) +
                     (1 - weight) * global.col(setting % max_rank);
  return (blend.array().abs() < 1e-9).select(0, blend);
}

void HeldOutPairs::add(const Pool& pool, int held_out, Margins margins) {
  const Eigen::VectorXd score_gaps = pool.data().labels.score[held_out] - pool.target().array();
  entries_.push_back({std::move(margins), score_gaps.unaryExpr(&snapped)});
}

int HeldOutPairs::best_setting() const {
  std::vector<Eigen::Index> right(preference_setting_count);
  for (const auto& [margins, score_gaps] : entries_) {
    for (int setting = 0; setting < preference_setting_count; ++setting) {
      const Eigen::VectorXd blended = margins.under(setting);
      right[setting] +=
          (score_gaps.array() != 0 && (blended.array() > 0) == (score_gaps.array() > 0)).count();
    }
  }
  return static_cast<int>(std::ranges::max_element(right) - right.begin());
}

Eigen::Vector2d HeldOutPairs::fit_platt_scaling(int setting) const {
  // The labels are smoothed by the number of held-out systems, not of pairs, since pairs that share
  // a system are not independent.
  const double smoothing = 0.5 / (entries_.size() + 1.0);
  std::vector<double> pair_margins;
  std::vector<double> wins;
  for (const auto& [margins, score_gaps] : entries_) {
    const Eigen::VectorXd blended = margins.under(setting);
    for (int rival = 0; rival < score_gaps.size(); ++rival) {
      if (score_gaps[rival] == 0) continue;
      pair_margins.push_back(blended[rival]);
      wins.push_back(score_gaps[rival] > 0 ? 1 - smoothing : smoothing);
    }
  }
  if (wins.empty()) return Eigen::Vector2d::Zero();
  const Eigen::VectorXd outcomes = Eigen::VectorXd::Map(wins.data(), std::ssize(wins));
  Eigen::MatrixXd features = Eigen::MatrixXd::Ones(outcomes.size(), 2);
  features.col(0) = Eigen::VectorXd::Map(pair_margins.data(), std::ssize(pair_margins));
  const double scale = std::max(features.col(0).cwiseAbs().mean(), 1e-9);
  features.col(0) /= scale;
  const Eigen::VectorXd weights = fit_logistic(features, outcomes, 1e-3);
  return {weights[0] / scale, weights[1]};
}

}  // namespace fewrun::pace
