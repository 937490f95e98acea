#include "methods/curves/near_copies.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

#include "core/random.hpp"

namespace fewrun {
namespace {

// These bound the work on a large bank: residuals are compressed to `sketch_size` entries, and a
// system is compared with `neighbours` others on each side in order of score.
constexpr int sketch_size = 512;
constexpr int neighbours = 200;

/// Each system's residuals as a column of unit length. With more than `sketch_size` tasks, several
/// tasks are added into each entry with random signs (a count sketch).
Eigen::MatrixXf sketch_residuals(std::span<const CellLine> residuals, int tasks) {
  std::vector<float> signs(tasks);
  Random random(0);
  for (float& sign : signs) sign = random.chance(0.5) ? 1 : -1;
  Eigen::MatrixXf sketch =
      Eigen::MatrixXf::Zero(std::min(tasks, sketch_size), std::ssize(residuals));
  for (int system = 0; system < sketch.cols(); ++system) {
    const CellLine& line = residuals[system];
    for (std::size_t cell = 0; cell < line.others.size(); ++cell) {
      sketch(line.others[cell] % sketch_size, system) +=
          signs[line.others[cell]] * line.scores[cell];
    }
    sketch.col(system).normalize();
  }
  return sketch;
}

struct CorrelatedPair {
  int first = 0;
  int second = 0;
  float correlation = 0;
};

/// The positively correlated pairs among systems of similar score.
std::vector<CorrelatedPair> correlated_pairs(const Eigen::MatrixXf& sketch,
                                             const Eigen::VectorXf& score_logits) {
  std::vector<int> order(score_logits.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int system) { return score_logits[system]; });
  std::vector<CorrelatedPair> pairs;
  for (int rank = 0; rank < std::ssize(order); ++rank) {
    for (int lower = std::max(rank - neighbours, 0); lower < rank; ++lower) {
      const float correlation = sketch.col(order[rank]).dot(sketch.col(order[lower]));
      if (correlation > 0) pairs.push_back({order[rank], order[lower], correlation});
    }
  }
  return pairs;
}

}  // namespace

Eigen::VectorXf independence_weights(std::span<const CellLine> residuals, int tasks,
                                     const Eigen::VectorXf& score_logits) {
  const std::vector<CorrelatedPair> pairs =
      correlated_pairs(sketch_residuals(residuals, tasks), score_logits);
  Eigen::ArrayXf copies = Eigen::ArrayXf::Ones(score_logits.size());
  for (const auto& [first, second, correlation] : pairs) {
    // Unrelated systems correlate somewhat too, so only a high correlation counts towards a copy.
    const float sameness = std::max(correlation - 0.4F, 0.F) / 0.6F;
    copies[first] += sameness;
    copies[second] += sameness;
  }
  const Eigen::ArrayXf distinct = copies.inverse();

  Eigen::ArrayXf group_size = distinct;
  for (const auto& [first, second, correlation] : pairs) {
    group_size[first] += correlation * distinct[second];
    group_size[second] += correlation * distinct[first];
  }
  const Eigen::ArrayXf weights = distinct / group_size;
  return weights * (distinct.sum() / weights.sum());
}

}  // namespace fewrun
