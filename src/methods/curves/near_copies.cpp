#include "methods/curves/near_copies.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

#include "core/random.hpp"

namespace fewrun {
namespace {

// Both bound the work for a large bank, and change nothing for a leaderboard-sized one.
constexpr int sketch_size = 512;
constexpr int neighbours = 200;

/// Each system's residuals as a unit column, folded with random signs where there are many tasks.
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

struct Likeness {
  int first = 0;
  int second = 0;
  float correlation = 0;
};

/// The positively correlated pairs among systems that are near each other in standing.
std::vector<Likeness> alike_pairs(const Eigen::MatrixXf& sketch, const Eigen::VectorXf& standings) {
  std::vector<int> order(standings.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int system) { return standings[system]; });
  std::vector<Likeness> pairs;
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
                                     const Eigen::VectorXf& standings) {
  const std::vector<Likeness> pairs = alike_pairs(sketch_residuals(residuals, tasks), standings);
  Eigen::ArrayXf copies = Eigen::ArrayXf::Ones(standings.size());
  for (const auto& [first, second, correlation] : pairs) {
    // Unrelated systems share some quirks too; only well above that is one a copy of another.
    const float sameness = std::max(correlation - 0.4F, 0.F) / 0.6F;
    copies[first] += sameness;
    copies[second] += sameness;
  }
  const Eigen::ArrayXf distinct = copies.inverse();

  Eigen::ArrayXf crowd = distinct;
  for (const auto& [first, second, correlation] : pairs) {
    crowd[first] += correlation * distinct[second];
    crowd[second] += correlation * distinct[first];
  }
  const Eigen::ArrayXf weights = distinct / crowd;
  return weights * (distinct.sum() / weights.sum());
}

}  // namespace fewrun
