#include "model/joint/factorial.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "math/distributions.hpp"
#include "math/linear_algebra.hpp"

namespace fewrun {
namespace {

/// One kind of term. Systems in one group share its value.
struct FactorialTerm {
  std::vector<int> groups;  ///< By system.
  int count = 0;
  double usual_sd = 0;
};

std::vector<FactorialTerm> factorial_terms(const Levels& levels) {
  std::vector<FactorialTerm> terms;
  const auto add = [&](double usual_sd, const auto& key_of) {
    std::map<std::pair<int, int>, int> groups;
    FactorialTerm& term = terms.emplace_back();
    for (int system = 0; system < std::ssize(levels); ++system)
      term.groups.push_back(groups.try_emplace(key_of(system), groups.size()).first->second);
    term.count = static_cast<int>(groups.size());
    term.usual_sd = usual_sd;
  };
  const auto factors = std::ssize(levels.front());
  for (int first = 0; first < factors; ++first) {
    for (int second = 0; second <= first; ++second) {
      add(first == second ? sweep_constants.effect_sd
                          : sweep_constants.interaction_sd / std::sqrt(factors - 1.0),
          [&](int system) { return std::pair(levels[system][first], levels[system][second]); });
    }
  }
  add(sweep_constants.own_sd, [](int system) { return std::pair(system, 0); });
  return terms;
}

/// The systems that have run, with the kinships averaged.
struct CellReadings {
  explicit CellReadings(std::span<const MeasuredScores> measured) {
    const auto count = measured.front().values.size();
    for (int system = 0; system < count; ++system) {
      if (!std::isnan(measured.front().plain_scores[system])) systems.push_back(system);
    }
    double total = 0;
    for (const MeasuredScores& one : measured) total += std::exp(one.log_weight);
    Eigen::ArrayXd variances = Eigen::ArrayXd::Zero(std::ssize(systems));
    scores = variances;
    for (const MeasuredScores& one : measured) {
      const double weight = std::exp(one.log_weight) / total;
      scores += weight * one.plain_scores(systems);
      variances += weight * (one.own_sds.square() + one.luck_sds.square())(systems);
    }
    constexpr double most_trials = 1e5;
    trials = (0.25 / (variances + 1e-12)).min(most_trials);
    // Where every run ended alike, hard or easy tasks make that say less or more, but add no pass.
    for (int row = 0; const int system : systems) {
      if (const int side = measured.front().open_sides[system]; side != 0) {
        const double adjustment = side < 0 ? scores[row] : 1 - scores[row];
        trials[row] *= std::clamp(1 - adjustment * (trials[row] + 2), 0.3, 2.0);
        scores[row] = side < 0 ? 0 : 1;
      }
      ++row;
    }
    scores = scores.max(0).min(1);
  }

  std::vector<int> systems;
  Eigen::ArrayXd scores;
  Eigen::ArrayXd trials;
};

class FactorialSampler {
 public:
  FactorialSampler(std::span<const MeasuredScores> measured, const Levels& levels, Random random)
      : cells_(measured),
        terms_(factorial_terms(levels)),
        random_(random),
        log_sds_(std::ssize(terms_)) {
    for (int at = 0; const FactorialTerm& term : terms_)
      log_sds_[at++] = std::log(term.usual_sd / 2);
    const Eigen::ArrayXd kept = (cells_.scores * cells_.trials + 0.5) / (cells_.trials + 1);
    site_means_ = (kept / (1 - kept)).log();
    site_variances_ = 1 / (cells_.trials * kept * (1 - kept));
  }

  /// Fits the sites and the spreads to each other.
  void settle() {
    constexpr int rounds = 3;
    constexpr int sweeps = 6;
    for (int round = 0; round < rounds; ++round) {
      Eigen::ArrayXd typical = log_sds_;
      for (int sweep = 0; sweep < sweeps && round > 0; ++sweep) {
        move_spreads(std::ssize(terms_));
        typical += (log_sds_ - typical) / (sweep + 1);
      }
      const Eigen::MatrixXd prior = prior_among_run(typical);
      for (int pass = 0; pass < 3; ++pass) fit_sites(prior);
      state_ = state_at(log_sds_);
    }
  }

  /// Proposes a new value for so many spreads, in turn.
  void move_spreads(long moves) {
    for (long move = 0; move < moves; ++move) {
      Eigen::ArrayXd proposed = log_sds_;
      proposed[turn_++ % proposed.size()] += random_.normal();
      State state = state_at(proposed);
      if (std::log(random_.uniform() + 1e-300) >= state.log_density - state_.log_density) continue;
      log_sds_ = proposed;
      state_ = std::move(state);
    }
  }

  /// System by draw, in log odds, given the spreads. The first is their centre, and the rest come
  /// in mirrored pairs. A draw from the prior is corrected by how far its sites lie from the real
  /// ones.
  Eigen::MatrixXd draw(int pairs) {
    Eigen::MatrixXd drawn = Eigen::MatrixXd::Zero(std::ssize(terms_.front().groups), 1 + pairs);
    drawn.rightCols(pairs).rowwise() += sweep_constants.level_sd * normals(1, pairs).row(0);
    for (int at = 0; const FactorialTerm& term : terms_) {
      const Eigen::MatrixXd values = std::exp(log_sds_[at++]) * normals(term.count, pairs);
      drawn.rightCols(pairs) += values(term.groups, Eigen::placeholders::all);
    }
    Eigen::MatrixXd misses = -drawn(cells_.systems, Eigen::placeholders::all);
    misses.col(0) = site_means_;
    misses.rightCols(pairs) -=
        site_variances_.sqrt().matrix().asDiagonal() * normals(misses.rows(), pairs);
    state_.root.triangularView<Eigen::Lower>().solveInPlace(misses);
    state_.root.transpose().triangularView<Eigen::Upper>().solveInPlace(misses);
    drawn.rowwise() += square(sweep_constants.level_sd) * misses.colwise().sum();
    for (int at = 0; const FactorialTerm& term : terms_) {
      Eigen::MatrixXd pulls = Eigen::MatrixXd::Zero(term.count, 1 + pairs);
      for (int row = 0; const int system : cells_.systems)
        pulls.row(term.groups[system]) += misses.row(row++);
      drawn += std::exp(2 * log_sds_[at++]) * pulls(term.groups, Eigen::placeholders::all);
    }
    Eigen::MatrixXd mirrored(drawn.rows(), 1 + 2 * pairs);
    mirrored << drawn.col(0), drawn.rightCols(pairs).colwise() + drawn.col(0),
        (-drawn.rightCols(pairs)).colwise() + drawn.col(0);
    return mirrored;
  }

 private:
  struct State {
    Eigen::MatrixXd root;  ///< Of the sites' covariance.
    double log_density = 0;
  };

  Eigen::MatrixXd normals(Eigen::Index rows, Eigen::Index columns) {
    Eigen::MatrixXd drawn(rows, columns);
    for (double& value : drawn.reshaped()) value = random_.normal();
    return drawn;
  }

  [[nodiscard]] Eigen::MatrixXd prior_among_run(const Eigen::ArrayXd& log_sds) const {
    const auto count = std::ssize(cells_.systems);
    Eigen::MatrixXd covariance =
        Eigen::MatrixXd::Constant(count, count, square(sweep_constants.level_sd));
    for (int at = 0; const FactorialTerm& term : terms_) {
      const double variance = std::exp(2 * log_sds[at++]);
      const Eigen::ArrayXi groups =
          Eigen::ArrayXi::Map(term.groups.data(), std::ssize(term.groups))(cells_.systems);
      for (int column = 0; column < groups.size(); ++column)
        covariance.col(column).array() += variance * (groups == groups[column]).cast<double>();
    }
    return covariance;
  }

  [[nodiscard]] State state_at(const Eigen::ArrayXd& log_sds) const {
    Eigen::MatrixXd covariance = prior_among_run(log_sds);
    covariance.diagonal().array() += site_variances_;
    State state{cholesky_root(covariance)};
    state.log_density = -solve_lower(state.root, site_means_.matrix()).squaredNorm() / 2 -
                        state.root.diagonal().array().log().sum();
    // A half-t prior with three degrees of freedom, as a density of the logarithm.
    for (int at = 0; const FactorialTerm& term : terms_) {
      state.log_density +=
          log_sds[at] - 2 * std::log1p(square(std::exp(log_sds[at]) / term.usual_sd) / 3);
      ++at;
    }
    return state;
  }

  /// Refits all sites at once, each against what the others predict of its cell.
  void fit_sites(Eigen::MatrixXd covariance) {
    covariance.diagonal().array() += site_variances_;
    const Eigen::MatrixXd precision = invert_positive_definite(covariance);
    const Eigen::ArrayXd pulls = precision * site_means_.matrix();
    for (int row = 0; row < pulls.size(); ++row) {
      const double mean = site_means_[row] - pulls[row] / precision(row, row);
      const double variance = std::max(1 / precision(row, row) - site_variances_[row], 1e-6);
      const double passes = cells_.scores[row] * cells_.trials[row];
      const auto [shift, kept] =
          tilted_moments(mean, variance, passes, cells_.trials[row] - passes);
      const double site_precision = std::max(1 / kept - 1 / variance, 1e-4);
      const double site_shift = shift * (site_precision + 1 / variance) - mean / variance;
      constexpr double step = 0.7;
      const double damped = std::lerp(1 / site_variances_[row], site_precision, step);
      site_means_[row] =
          std::lerp(site_means_[row] / site_variances_[row], site_shift, step) / damped;
      site_variances_[row] = 1 / damped;
    }
  }

  /// The mean and variance of a normal in log odds, times the likelihood of these outcomes. Many
  /// trials make that much narrower than the normal, so the grid is laid around its mode.
  static std::pair<double, double> tilted_moments(double mean, double variance, double passes,
                                                  double failures) {
    double mode = mean;
    double curvature = 0;
    for (int step = 0; step < 30; ++step) {
      const double chance = sigmoid(mode);
      curvature = (passes + failures) * chance * (1 - chance) + 1 / variance;
      const double move =
          (passes - (passes + failures) * chance - (mode - mean) / variance) / curvature;
      mode += std::clamp(move, -1.0, 1.0);
      if (std::abs(move) < 1e-3) break;
    }
    const Eigen::ArrayXd grid = mode + Eigen::ArrayXd::LinSpaced(25, -6, 6) / std::sqrt(curvature);
    const Eigen::ArrayXd logs = passes * grid - (passes + failures) * grid.exp().log1p() -
                                (grid - mean).square() / (2 * variance);
    Eigen::ArrayXd weights = (logs - logs.maxCoeff()).exp();
    weights /= weights.sum();
    const double centre = (weights * grid).sum();
    return {centre, (weights * (grid - centre).square()).sum()};
  }

  CellReadings cells_;
  std::vector<FactorialTerm> terms_;
  Random random_;
  Eigen::ArrayXd log_sds_;  ///< By term.
  Eigen::ArrayXd site_means_;
  Eigen::ArrayXd site_variances_;
  State state_;
  long turn_ = 0;
};

/// The error that all cells have in common moves them together, so their relation says nothing of
/// it.
void add_common_error(const MeasuredScores& measured, Random& random, ScoreDraws& draws) {
  const Eigen::ArrayXd precisions =
      1 / (measured.own_sds.square() + measured.luck_sds.square() + 1e-12);
  const double usual = (precisions * measured.common_sds.abs()).sum() / precisions.sum();
  const Eigen::RowVectorXf sds = measured.plain_scores.isNaN()
                                     .select(usual, measured.common_sds.abs().min(usual))
                                     .cast<float>();
  for (int row = 0; row < ScoreDraws::count; row += 2) {
    const Eigen::Vector2f errors = static_cast<float>(random.normal()) * Eigen::Vector2f(1, -1);
    draws.means.middleRows(row, 2) += (errors * sds).array();
    draws.centres.middleRows(row, 2) += (errors * sds).array();
  }
}

}  // namespace

ScoreDraws draw_factorial(std::span<const MeasuredScores> measured, const Levels& levels,
                          Random random) {
  constexpr int batch = 32;
  FactorialSampler sampler(measured, levels, random.fork("factorial"));
  sampler.settle();
  const Eigen::ArrayXXf empty(ScoreDraws::count, std::ssize(levels));
  ScoreDraws made{empty, empty, empty, empty};
  for (int first = 0; first < ScoreDraws::count; first += batch) {
    sampler.move_spreads(4);
    const Eigen::ArrayXXf arcsines =
        (sampler.draw(batch / 2).transpose().cast<float>().array() / 2).exp().atan();
    made.means.middleRows(first, batch) = arcsines.bottomRows(batch);
    made.centres.middleRows(first, batch).rowwise() = arcsines.row(0);
    made.sds.middleRows(first, batch).rowwise() =
        (arcsines.bottomRows(batch).rowwise() - arcsines.row(0)).square().colwise().mean().sqrt() +
        1e-6F;
  }
  const MeasuredScores& likeliest =
      *std::ranges::max_element(measured, {}, &MeasuredScores::log_weight);
  add_common_error(likeliest, random, made);
  // A pass is the mean plus its luck, and the system's own runs show a part of that luck.
  for (int system = 0; system < std::ssize(levels); ++system) {
    const double luck = square(likeliest.luck_sds[system]);
    const double shown = luck / (luck + square(likeliest.own_sds[system]) +
                                 square(likeliest.common_sds[system]) + 1e-12);
    for (int row = 0; row < ScoreDraws::count; ++row) {
      made.passes(row, system) =
          static_cast<float>(std::lerp(made.means(row, system), likeliest.values[system], shown) +
                             std::sqrt(luck * (1 - shown)) * random.normal());
    }
  }
  return made;
}

}  // namespace fewrun
