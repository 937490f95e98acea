#include "compare/score_path.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <vector>

#include "fewrun/parallel.hpp"
#include "math/distributions.hpp"
#include "math/kernels.hpp"

namespace fewrun {
namespace {

constexpr int path_draws = 2000;
constexpr int grid_points = 192;

struct WeightedValue {
  double value;
  double weight;
};

/// From a series that stands still to one that leaps.
constexpr auto drifts = std::to_array<WeightedValue>(
    {{0.002, 2}, {0.006, 1}, {0.015, 1}, {0.035, 1}, {0.08, 1}, {0.18, 0.5}});
constexpr auto carries = std::to_array<WeightedValue>({{0.1, 1}, {0.45, 1}, {0.8, 0.3}});
constexpr auto common_errors = std::to_array<double>({-2.1, -1.4, -0.7, 0, 0.7, 1.4, 2.1});
constexpr double common_error_spacing = common_errors[1] - common_errors[0];
constexpr double unrelated_weight = 0.5;
constexpr double jump_chance = 0.04;
constexpr double jump_size = 0.15;

/// One value of each of the three unknowns.
struct Regime {
  const Eigen::MatrixXf* steps;
  double carry;
  double common_error;
  double log_weight;
};

class PathGrid {
 public:
  PathGrid(std::span<const Measurement> series, const Measurement& first)
      : series_(series), first_(first) {
    constexpr double right_angle = std::numbers::pi / 2;
    double low = right_angle;
    double high = 0;
    for (const auto& [value, error, luck] : series) {
      const double reach = 4 * std::hypot(error, luck) + 0.01;
      low = std::min(low, std::clamp(value, 0.0, right_angle) - reach);
      high = std::max(high, std::clamp(value, 0.0, right_angle) + reach);
    }
    points_ = Eigen::ArrayXf::LinSpaced(grid_points, static_cast<float>(std::max(low, 0.0)),
                                        static_cast<float>(std::min(high, right_angle)));
    spacing_ = points_[1] - points_[0];
  }

  /// The chance of going from a column's point to a row's.
  [[nodiscard]] Eigen::MatrixXf steps(double drift) const {
    const auto share = [&](double cells, double sd) {
      return normal_cdf((0.5 - cells) * spacing_ / sd) - normal_cdf((-0.5 - cells) * spacing_ / sd);
    };
    const Eigen::ArrayXf by_distance =
        Eigen::ArrayXf::NullaryExpr(grid_points, [&](Eigen::Index cells) {
          // The floor lets a path follow any jump, and keeps the products clear of subnormal
          // numbers.
          return static_cast<float>(std::lerp(share(cells, drift),
                                              share(cells, std::hypot(drift, jump_size)),
                                              jump_chance) +
                                    1e-9);
        });
    return Eigen::MatrixXf::NullaryExpr(
        grid_points, grid_points,
        [&](Eigen::Index to, Eigen::Index from) { return by_distance[std::abs(to - from)]; });
  }

  /// The same for versions that are each a fresh draw from the first one's prior.
  [[nodiscard]] Eigen::MatrixXf unrelated_steps() const {
    const auto scale = static_cast<float>(spacing_ / std::sqrt(2 * std::numbers::pi));
    return (scale * density(first_.value, first_.error + spacing_))
        .cwiseMax(1e-9F)
        .replicate(1, grid_points);
  }

  /// Fills in each version's distribution given those up to it, and returns the log evidence.
  double filter(const Regime& regime, Eigen::MatrixXf& filtered) const {
    filtered.resize(grid_points, std::ssize(series_));
    Eigen::VectorXf expected = density(first_.value, first_.error + spacing_);
    double log_evidence = 0;
    for (int at = 0; at < std::ssize(series_); ++at) {
      const auto& [value, error, luck] = series_[at];
      const double sd =
          std::sqrt((1 - regime.carry) * (square(error) + square(luck)) + square(spacing_) / 4);
      filtered.col(at) = expected.cwiseProduct(
          density(value - std::sqrt(regime.carry) * error * regime.common_error, sd));
      const float mass = filtered.col(at).sum();
      log_evidence += std::log(mass);
      filtered.col(at) = (filtered.col(at) / mass).cwiseMax(1e-20F);
      expected = combine_columns(*regime.steps, filtered.col(at));
    }
    return log_evidence;
  }

  void draw(const Regime& regime, const Eigen::MatrixXf& filtered, Random random, int row,
            ScorePaths& paths) const {
    // This fills the gaps between the values of c, as far as the best measured version allows.
    const double blur = std::sqrt(regime.carry) * common_error_spacing * (random.uniform() - 0.5) *
                        std::ranges::min(series_, {}, &Measurement::error).error;
    const double shift = spacing_ * (random.uniform() - 0.5) - blur;
    int point = -1;
    for (auto at = std::ssize(series_) - 1; at >= 0; --at) {
      Eigen::Array<float, grid_points, 1> weights = filtered.col(at);
      if (point >= 0) weights *= regime.steps->row(point).transpose().array();
      float left = static_cast<float>(random.uniform()) * weights.sum();
      for (point = 0; point + 1 < grid_points && left >= weights[point]; ++point)
        left -= weights[point];

      const auto& [value, error, luck] = series_[at];
      const double underlying = points_[point] + shift;
      const double measured = value - std::sqrt(regime.carry) * error * regime.common_error - blur;
      const double share = square(luck) / (square(luck) + square(error) + 1e-12);
      paths.underlying(row, at) = underlying;
      paths.scores(row, at) = std::lerp(underlying, measured, share) +
                              error * std::sqrt((1 - regime.carry) * share) * random.normal();
    }
  }

 private:
  [[nodiscard]] Eigen::VectorXf density(double mean, double sd) const {
    const Eigen::ArrayXf deviations = (points_ - static_cast<float>(mean)) / static_cast<float>(sd);
    return (-deviations.square().min(70) / 2).exp() / static_cast<float>(sd);
  }

  std::span<const Measurement> series_;
  Measurement first_;
  Eigen::ArrayXf points_;
  double spacing_;
};

}  // namespace

ScorePaths draw_score_paths(std::span<const Measurement> series, const Measurement& first,
                            Random random) {
  const PathGrid grid(series, first);
  std::array<Eigen::MatrixXf, drifts.size() + 1> steps;
  std::vector<Regime> regimes;
  for (std::size_t at = 0; at < steps.size(); ++at) {
    const bool is_walk = at < drifts.size();
    steps[at] = is_walk ? grid.steps(drifts[at].value) : grid.unrelated_steps();
    const double steps_weight = is_walk ? drifts[at].weight : unrelated_weight;
    for (const auto& [carry, weight] : carries) {
      for (const double common : common_errors)
        regimes.push_back(
            {&steps[at], carry, common, std::log(steps_weight * weight) - square(common) / 2});
    }
  }
  const int count = static_cast<int>(regimes.size());
  Eigen::VectorXf log_weights(count);
  parallel_for(count, [&](int at) {
    Eigen::MatrixXf filtered;
    log_weights[at] =
        static_cast<float>(regimes[at].log_weight + grid.filter(regimes[at], filtered));
  });

  // The regimes share the draws by their weights.
  std::vector<int> first_rows{0};
  double below = 0;
  for (const float weight : softmax(log_weights))
    first_rows.push_back(static_cast<int>(std::lround((below += weight) * path_draws)));
  ScorePaths paths{Eigen::ArrayXXd(first_rows.back(), series.size()),
                   Eigen::ArrayXXd(first_rows.back(), series.size())};
  parallel_for(count, [&](int at) {
    if (first_rows[at] == first_rows[at + 1]) return;
    Eigen::MatrixXf filtered;
    grid.filter(regimes[at], filtered);
    for (int row = first_rows[at]; row < first_rows[at + 1]; ++row)
      grid.draw(regimes[at], filtered, random.fork(row), row, paths);
  });
  return paths;
}

}  // namespace fewrun
