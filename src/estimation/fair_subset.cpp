#include "estimation/fair_subset.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <ranges>

#include "core/random.hpp"
#include "methods/method.hpp"

namespace fewrun {
namespace {

/// Draw by task.
Eigen::MatrixXf prior_chances(const Session& session) {
  constexpr int draws = 256;
  Eigen::MatrixXf chances(draws, std::ssize(session.calibration().tasks));
  for (int row = 0; const std::vector<double>& draw : session.draw_chances(draws))
    chances.row(row++) = Eigen::RowVectorXd::Map(draw.data(), std::ssize(draw)).cast<float>();
  return chances;
}

}  // namespace

std::vector<int> fair_subset(const Session& session, int count) {
  const Calibration& calibration = session.calibration();
  Random random = Random(session.options().seed).fork("mini");
  std::vector<int> open = random.permutation(static_cast<int>(calibration.tasks.size()));
  for (const std::string& id : session.options().excluded)
    std::erase(open, calibration.task_index(id));
  std::ranges::stable_sort(
      open, {}, [&](int task) { return calibration.tasks[task].pass_rate.value_or(0.5); });
  count = std::min<int>(count, std::ssize(open));

  std::vector<std::span<const int>> strata;
  std::vector<int> subset;
  for (long at = 0; at < count; ++at) {
    const auto stratum = strata.emplace_back(open.begin() + at * std::ssize(open) / count,
                                             open.begin() + (at + 1) * std::ssize(open) / count);
    subset.push_back(stratum[random.below(static_cast<int>(stratum.size()))]);
  }
  if (calibration.model->start({})->posterior() != nullptr) {
    Eigen::MatrixXf gaps = prior_chances(session);
    const Eigen::RowVectorXf noise = (gaps.array() * (1 - gaps.array())).colwise().sum();
    gaps.colwise() -= gaps.rowwise().mean().eval();
    Eigen::VectorXf total = gaps(Eigen::placeholders::all, subset).rowwise().sum();
    constexpr int rounds = 10;
    for (int round = 0; round < rounds; ++round) {
      for (auto [stratum, task] : std::views::zip(strata, subset)) {
        total -= gaps.col(task);
        task = std::ranges::min(stratum, {}, [&](int other) {
          return (total + gaps.col(other)).squaredNorm() + noise[other];
        });
        total += gaps.col(task);
      }
    }
  }
  std::ranges::sort(subset);
  return subset;
}

}  // namespace fewrun
