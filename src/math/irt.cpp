#include "math/irt.hpp"

#include <Eigen/LU>
#include <algorithm>
#include <cmath>
#include <numeric>

#include "math/cell_lines.hpp"
#include "math/distributions.hpp"
#include "math/kernels.hpp"

// The solver alternates Newton steps: given the tasks, each ability is a one-dimensional convex
// problem, and given the abilities, each task is a two-dimensional one. Alternation converges
// slowly in the location and scale of the abilities, which only the priors determine, so each round
// also optimises those two directly.

namespace fewrun {
namespace {

class IrtSolver {
 public:
  IrtSolver(const OutcomeMatrix& outcomes, const IrtOptions& options)
      : options_(options),
        by_system_(lines_by_system(outcomes)),
        by_task_(lines_by_task(by_system_, outcomes.tasks())),
        ability_(outcomes.systems()),
        difficulty_(Eigen::VectorXf::Zero(outcomes.tasks())),
        log_slope_(Eigen::VectorXf::Zero(outcomes.tasks())) {
    for (int system = 0; system < outcomes.systems(); ++system) {
      const std::vector<float>& scores = by_system_[system].scores;
      const double passed = std::reduce(scores.begin(), scores.end());
      ability_[system] = logit((passed + 1) / (std::ssize(scores) + 2));
    }
  }

  IrtFit solve() {
    IrtFit fit;
    while (!fit.converged && fit.rounds < options_.max_rounds) {
      ++fit.rounds;
      const Eigen::VectorXf before = parameters();
      update_tasks();
      // The first round skips this, because the task parameters are still far from their optimum.
      if (fit.rounds > 1) update_abilities();
      rescale();
      fit.converged = (parameters() - before).lpNorm<Eigen::Infinity>() < options_.tolerance;
    }
    fit.ability = ability_;
    fit.difficulty = difficulty_;
    fit.slope = log_slope_.array().exp();
    return fit;
  }

 private:
  [[nodiscard]] Eigen::VectorXf parameters() const {
    Eigen::VectorXf all(ability_.size() + 2 * difficulty_.size());
    all << ability_, difficulty_, log_slope_;
    return all;
  }

  void update_abilities() {
    const Eigen::VectorXf slope = log_slope_.array().exp();
    const Eigen::VectorXf offset = -slope.cwiseProduct(difficulty_);
    for_line_ranges(by_system_, [&](int first, int end) {
      std::vector<float> slopes;
      std::vector<float> offsets;
      for (int system = first; system < end; ++system) {
        const CellLine& line = by_system_[system];
        const LogisticSums sums =
            sums_over_tasks(line.gather(slope, slopes), line.gather(offset, offsets).data(),
                            line.scores.data(), line.weights.data(), ability_[system]);
        ability_[system] += std::clamp((sums.rx - ability_[system]) / (sums.hxx + 1), -.7F, .7F);
      }
    });
  }

  void update_tasks() {
    for_line_ranges(by_task_, [&](int first, int end) {
      std::vector<float> abilities;
      for (int task = first; task < end; ++task) {
        const CellLine& line = by_task_[task];
        const float slope = std::exp(log_slope_[task]);
        step_task(task, slope,
                  sums_over_systems(line.gather(ability_, abilities), line.scores.data(),
                                    line.weights.data(), slope, -slope * difficulty_[task]));
      }
    });
  }

  /// One Newton step in (difficulty b, log slope), with z = a * (ability - b).
  void step_task(int task, double a, const LogisticSums& sums) {
    const double b = difficulty_[task];
    const double rz = a * (sums.rx - b * sums.r);
    const double hz = a * (sums.hx - b * sums.h);
    const double hzz = a * a * (sums.hxx - 2 * b * sums.hx + b * b * sums.h);
    const Eigen::Vector2d ascent(-a * sums.r - b / options_.difficulty_variance,
                                 rz - log_slope_[task] / options_.log_slope_variance);
    const Eigen::Matrix2d expected{{a * a * sums.h + 1 / options_.difficulty_variance, -a * hz},
                                   {-a * hz, hzz + 1 / options_.log_slope_variance}};
    const Eigen::Matrix2d exact = expected + Eigen::Matrix2d{{0, a * sums.r}, {a * sums.r, -rz}};
    // Far from the optimum the exact curvature may be flat or negative.
    const bool trusted = exact.determinant() > 0.3 * expected.determinant();
    Eigen::Vector2d step = (trusted ? exact : expected).inverse() * ascent;
    step /= std::max({1.0, std::abs(step[0]), a * std::abs(step[0]) / 2, 2 * std::abs(step[1])});
    difficulty_[task] += step[0];
    log_slope_[task] += step[1];
  }

  /// Shifts and stretches the ability scale to raise the prior density. No chance changes.
  void rescale() {
    const double task_precision = 1 / options_.difficulty_variance;
    const double tasks = difficulty_.size();
    const float shift = (ability_.sum() + task_precision * difficulty_.sum()) /
                        (ability_.size() + task_precision * tasks);
    ability_.array() -= shift;
    difficulty_.array() -= shift;
    const double spread = ability_.squaredNorm() + task_precision * difficulty_.squaredNorm();
    const float log_stretch = (log_slope_.sum() / options_.log_slope_variance - spread) /
                              (tasks / options_.log_slope_variance + 2 * spread);
    ability_ *= std::exp(log_stretch);
    difficulty_ *= std::exp(log_stretch);
    log_slope_.array() -= log_stretch;
  }

  IrtOptions options_;
  std::vector<CellLine> by_system_;
  std::vector<CellLine> by_task_;
  Eigen::VectorXf ability_;
  Eigen::VectorXf difficulty_;
  Eigen::VectorXf log_slope_;
};

}  // namespace

Eigen::VectorXf IrtFit::chances(float at_ability) const {
  return (slope.array() * (at_ability - difficulty.array())).logistic();
}

IrtFit fit_irt(const OutcomeMatrix& outcomes, const IrtOptions& options) {
  return IrtSolver(outcomes, options).solve();
}

double irt_loss(const OutcomeMatrix& outcomes, const IrtFit& fit, const IrtOptions& options) {
  double loss =
      fit.difficulty.cast<double>().squaredNorm() / (2 * options.difficulty_variance) +
      fit.slope.cast<double>().array().log().square().sum() / (2 * options.log_slope_variance);
  for (int system = 0; system < outcomes.systems(); ++system) {
    const double ability = fit.ability[system];
    loss += square(ability) / 2;
    for (const Cell& cell : outcomes.cells(system)) {
      const double z = fit.slope[cell.task] * (ability - fit.difficulty[cell.task]);
      const double softplus = std::max(z, 0.0) + std::log1p(std::exp(-std::abs(z)));
      loss += softplus - cell.mean * z;
    }
  }
  return loss;
}

double completed_mean(Eigen::VectorXf row, const std::vector<bool>& known,
                      std::span<const TaskGroup> groups) {
  const std::vector<float> means = group_means({row.data(), known.size()}, known, groups);
  for (int task = 0; task < row.size(); ++task) {
    if (!known[task]) row[task] = means[task];
  }
  return row.cast<double>().mean();
}

std::vector<double> completed_scores(const OutcomeMatrix& outcomes, const IrtFit& fit,
                                     std::span<const TaskGroup> groups) {
  std::vector<bool> was_run(outcomes.tasks());
  for (int system = 0; system < outcomes.systems(); ++system) {
    for (const Outcome& outcome : outcomes.outcomes(system)) was_run[outcome.task] = true;
  }
  std::vector<double> scores(outcomes.systems());
  for (int system = 0; system < outcomes.systems(); ++system) {
    Eigen::VectorXf row = fit.chances(fit.ability[system]);
    for (const Cell& cell : outcomes.cells(system)) row[cell.task] = cell.mean;
    scores[system] = completed_mean(std::move(row), was_run, groups);
  }
  return scores;
}

std::vector<double> completed_scores(const OutcomeMatrix& outcomes,
                                     std::span<const TaskGroup> groups) {
  std::vector<double> scores;
  for (int system = 0; system < outcomes.systems(); ++system) {
    if (outcomes.tasks_run(system) < outcomes.tasks()) {
      // The default prior shrinks a task that few systems ran towards middling difficulty. If the
      // absent cells are all on hard tasks, as after a benchmark has grown, that overrates the
      // systems that lack them by 5 to 15 points.
      return completed_scores(
          outcomes, fit_irt(outcomes, {.difficulty_variance = 50, .tolerance = 0.01}), groups);
    }
    scores.push_back(*outcomes.mean_score(system));
  }
  return scores;
}

std::vector<double> completed_scores(const References& references) {
  return completed_scores(references.outcomes, group_tasks(references.tasks));
}

ScoreLink fit_link(const Eigen::VectorXf& abilities, std::span<const double> scores) {
  // Damped Gauss-Newton. A faint ridge penalty towards the start makes the solution unique when all
  // abilities are equal.
  constexpr double ridge = 1e-4;
  const Eigen::Vector2d start(1, 0);
  Eigen::Vector2d link = start;
  for (int round = 0; round < 100; ++round) {
    Eigen::Matrix2d curvature = ridge * Eigen::Matrix2d::Identity();
    Eigen::Vector2d descent = ridge * (start - link);
    for (Eigen::Index system = 0; system < abilities.size(); ++system) {
      const double fitted = sigmoid(link[0] * abilities[system] + link[1]);
      const Eigen::Vector2d slope = fitted * (1 - fitted) * Eigen::Vector2d(abilities[system], 1);
      curvature += slope * slope.transpose();
      descent += slope * (scores[system] - fitted);
    }
    const Eigen::Vector2d step = curvature.inverse() * descent;
    link += step / std::max(1.0, 2 * step.norm());
    if (step.norm() < 1e-8) break;
  }
  return {.gain = link[0], .offset = link[1]};
}

}  // namespace fewrun
