#include "proxy/pace/pool.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

#include "math/linear_algebra.hpp"

namespace fewrun::pace {

Components leading_components(const Eigen::MatrixXd& gram) {
  const Spectrum spectrum = symmetric_spectrum(gram);
  const Eigen::Index most = std::min<Eigen::Index>(max_rank, spectrum.values.size());
  Eigen::Index rank = 0;
  while (rank < most && spectrum.values[rank] > 1e-10 * spectrum.values[0]) ++rank;
  return {.vectors = spectrum.vectors.leftCols(rank), .eigenvalues = spectrum.values.head(rank)};
}

Pool::Pool(const Data& data, std::vector<int> systems)
    : data_(&data),
      systems_(std::move(systems)),
      target_(data.labels.score(systems_)),
      label_ranks_(data.labels.outranks(systems_, systems_).rowwise().sum()),
      informative_(data.instances()),
      correlation_(Eigen::VectorXd::Zero(data.instances())),
      instance_effect_(Eigen::VectorXd::Zero(data.instances())),
      system_effect_(Eigen::VectorXd::Zero(target_.size())) {
  measure_relevance();
  std::vector<int> all(data.instances());
  std::iota(all.begin(), all.end(), 0);
  const std::vector<int> kept = informative(all);
  fit_additive_effects(kept);
  decompose(kept);
}

void Pool::measure_relevance() {
  Eigen::VectorXd scores(target_.size());
  Eigen::VectorXd target_ranks;
  std::vector<int> rows;
  std::vector<int> ranked_rows;
  for (int instance = 0; instance < data_->instances(); ++instance) {
    rows.clear();
    for (int row = 0; row < target_.size(); ++row) {
      const double score = data_->sources(systems_[row], instance);
      if (std::isnan(score)) continue;
      scores[std::ssize(rows)] = score;
      rows.push_back(row);
    }
    const auto seen = scores.head(std::ssize(rows));
    if (seen.size() < 3 || seen.maxCoeff() == seen.minCoeff()) continue;
    if (rows != ranked_rows) {  // Neighbouring instances were mostly run by the same systems.
      target_ranks = unit_ranks(target_(rows));
      ranked_rows = rows;
    }
    informative_[instance] = true;
    correlation_[instance] = unit_ranks(seen).dot(target_ranks) *
                             std::sqrt((seen.size() - 1.0) / (target_.size() - 1.0));
  }
}

void Pool::fit_additive_effects(std::span<const int> instances) {
  const Eigen::MatrixXd scores = data_->sources(systems_, instances);
  if (!scores.hasNaN()) return;
  const Eigen::MatrixXd seen = scores.array().isFinite().cast<double>();
  const Eigen::MatrixXd known = scores.array().isFinite().select(scores, 0);
  const Eigen::VectorXd instance_totals = known.colwise().sum();
  const Eigen::VectorXd instance_counts = seen.colwise().sum();
  const Eigen::VectorXd system_totals = known.rowwise().sum();
  const Eigen::VectorXd system_counts = seen.rowwise().sum().cwiseMax(1);
  // Alternating least squares for score = instance effect + system effect, on the observed cells.
  Eigen::VectorXd effects;
  for (int sweep = 0; sweep < 5; ++sweep) {
    effects = (instance_totals - seen.transpose() * system_effect_).cwiseQuotient(instance_counts);
    system_effect_ = (system_totals - seen * effects).cwiseQuotient(system_counts);
  }
  instance_effect_(instances) = effects;
}

void Pool::decompose(std::span<const int> instances) {
  const Eigen::MatrixXd scores = filled(instances);
  const Components components = leading_components(scores * scores.transpose());
  const Eigen::MatrixXd scaled =
      components.vectors * components.eigenvalues.cwiseSqrt().cwiseInverse().asDiagonal();
  const Eigen::MatrixXd right_vectors = scaled.transpose() * scores;
  basis_.setZero(right_vectors.rows(), data_->instances());
  for (int at = 0; at < instances.size(); ++at) basis_.col(instances[at]) = right_vectors.col(at);
}

std::vector<int> Pool::informative(std::span<const int> allowed) const {
  std::vector<int> kept;
  std::ranges::copy_if(allowed, std::back_inserter(kept),
                       [&](int instance) { return informative_[instance]; });
  return kept;
}

std::vector<int> Pool::local_ranking(std::span<const int> allowed, int count) const {
  return ranking(allowed, correlation_(allowed).cwiseAbs(), count);
}

std::vector<int> Pool::global_ranking(std::span<const int> allowed, int rank, int count) const {
  const Eigen::Index used = std::min<Eigen::Index>(rank, basis_.rows());
  Eigen::VectorXd merit(allowed.size());
  for (int at = 0; at < merit.size(); ++at) {
    merit[at] =
        std::abs(correlation_[allowed[at]]) * basis_.col(allowed[at]).head(used).squaredNorm();
  }
  return ranking(allowed, merit, count);
}

std::vector<int> Pool::ranking(std::span<const int> allowed, const Eigen::VectorXd& merit,
                               int count) const {
  std::vector<std::tuple<double, int, int>> entries;
  entries.reserve(allowed.size());
  for (int at = 0; at < merit.size(); ++at) {
    entries.emplace_back(-snapped(merit[at]), data_->tie_key[allowed[at]], allowed[at]);
  }
  std::vector<int> best(std::min<std::size_t>(count, entries.size()));
  const auto end = entries.begin() + std::ssize(best);
  std::nth_element(entries.begin(), end, entries.end());
  std::sort(entries.begin(), end);
  for (std::size_t at = 0; at < best.size(); ++at) best[at] = std::get<2>(entries[at]);
  return best;
}

Eigen::MatrixXd Pool::filled(std::span<const int> instances) const {
  Eigen::MatrixXd scores(systems_.size(), instances.size());
  for (int column = 0; column < scores.cols(); ++column) {
    const int instance = instances[column];
    for (int row = 0; row < scores.rows(); ++row) {
      const double score = data_->sources(systems_[row], instance);
      scores(row, column) =
          std::isnan(score) ? std::clamp(instance_effect_[instance] + system_effect_[row], 0.0, 1.0)
                            : score;
    }
  }
  return scores;
}

Eigen::MatrixXd Pool::basis(std::span<const int> instances, int rank) const {
  Eigen::MatrixXd rows(instances.size(), std::min<Eigen::Index>(rank, basis_.rows()));
  for (int at = 0; at < rows.rows(); ++at) {
    rows.row(at) = basis_.col(instances[at]).head(rows.cols());
  }
  return rows;
}

}  // namespace fewrun::pace
