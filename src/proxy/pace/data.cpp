#include "proxy/pace/data.hpp"

#include <algorithm>
#include <utility>

#include "math/simd.hpp"

namespace fewrun::pace {
namespace {

constexpr double rank_tie = 1e-9;

/// Adds to each value's entry in `ranks` the number of values below it, minus the number above.
FEWRUN_VECTORISED void add_centred_ranks(int size, const double* values, double* ranks) {
  for (int other = 0; other < size; ++other) {
    const double rival = values[other];
#pragma omp simd
    for (int at = 0; at < size; ++at) {
      ranks[at] +=
          (rival < values[at] - rank_tie ? 1.0 : 0.0) - (rival > values[at] + rank_tie ? 1.0 : 0.0);
    }
  }
}

/// The bootstrap scores, draws by systems. All systems share each draw of tasks.
Eigen::MatrixXd resampled_scores(const Eigen::MatrixXd& totals, const Eigen::MatrixXd& counts,
                                 const Eigen::VectorXd& scores, Random random, int draws) {
  const int tasks = static_cast<int>(totals.cols());
  Eigen::MatrixXd resampled(draws, scores.size());
  Eigen::VectorXd times_drawn(tasks);
  for (int draw = 0; draw < draws; ++draw) {
    times_drawn.setZero();
    for (int pick = 0; pick < tasks; ++pick) ++times_drawn[random.below(tasks)];
    const Eigen::VectorXd total = totals * times_drawn;
    const Eigen::VectorXd count = counts * times_drawn;
    for (int system = 0; system < scores.size(); ++system) {
      resampled(draw, system) =
          snapped(count[system] > 0 ? total[system] / count[system] : scores[system]);
    }
  }
  return resampled;
}

/// The share of all pairs of entries in which `first`'s is larger, with ties counting half. Both
/// vectors must be ascending.
double share_outranked(const Eigen::VectorXd& first, const Eigen::VectorXd& second) {
  Eigen::Index below = 0;
  Eigen::Index not_above = 0;
  Eigen::Index halves = 0;
  for (const double value : first) {
    while (below < second.size() && second[below] < value) ++below;
    while (not_above < second.size() && second[not_above] <= value) ++not_above;
    halves += below + not_above;
  }
  return 0.5 * halves / (first.size() * second.size());
}

}  // namespace

Labels bootstrap_labels(const Eigen::MatrixXd& target, Random random, int draws) {
  const Eigen::Index systems = target.rows();
  const Eigen::MatrixXd counts = target.array().isFinite().cast<double>();
  const Eigen::MatrixXd totals = target.array().isFinite().select(target, 0);
  Labels labels{.score = totals.rowwise().sum().cwiseQuotient(counts.rowwise().sum()),
                .noise = Eigen::VectorXd(systems),
                .wins = Eigen::MatrixXd(systems, systems),
                .outranks = Eigen::MatrixXd(systems, systems)};
  const Eigen::MatrixXd resampled = resampled_scores(totals, counts, labels.score, random, draws);

  std::vector<Eigen::VectorXd> sorted(resampled.colwise().begin(), resampled.colwise().end());
  for (Eigen::VectorXd& column : sorted) std::sort(column.begin(), column.end());
  for (int first = 0; first < systems; ++first) {
    labels.noise[first] = std::sqrt((sorted[first].array() - labels.score[first]).square().mean());
    for (int second = 0; second < systems; ++second) {
      labels.wins(first, second) =
          (1 + (resampled.col(first) - resampled.col(second)).array().sign().mean()) / 2;
      labels.outranks(first, second) = share_outranked(sorted[first], sorted[second]);
    }
  }
  return labels;
}

std::vector<int> observed_instances(const Scores& scores) {
  std::vector<int> observed;
  for (int instance = 0; instance < scores.size(); ++instance) {
    if (!std::isnan(scores[instance])) observed.push_back(instance);
  }
  return observed;
}

std::vector<Cohort> cohorts(const Data& data, std::span<const int> systems) {
  std::vector<Cohort> found;
  for (const int system : systems) {
    std::vector<int> instances = observed_instances(data.sources.row(system));
    const auto same = std::ranges::find(found, instances, &Cohort::instances);
    if (same == found.end()) {
      found.push_back({.systems = {system}, .instances = std::move(instances)});
    } else {
      same->systems.push_back(system);
    }
  }
  return found;
}

Eigen::VectorXd unit_ranks(const Eigen::Ref<const Eigen::VectorXd>& values) {
  Eigen::VectorXd ranks = Eigen::VectorXd::Zero(values.size());
  if (values.size() <= 48) {  // For few values, branch-free counting is faster than sorting.
    add_centred_ranks(static_cast<int>(values.size()), values.data(), ranks.data());
    return ranks.normalized();
  }
  std::vector<double> sorted(values.begin(), values.end());
  std::ranges::sort(sorted);
  for (Eigen::Index index = 0; index < values.size(); ++index) {
    const auto below = std::ranges::lower_bound(sorted, values[index] - rank_tie) - sorted.begin();
    const auto above = sorted.end() - std::ranges::upper_bound(sorted, values[index] + rank_tie);
    ranks[index] = static_cast<double>(below - above);
  }
  return ranks.normalized();
}

}  // namespace fewrun::pace
