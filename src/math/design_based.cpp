#include "math/design_based.hpp"

#include <algorithm>
#include <cmath>

#include "math/distributions.hpp"

namespace fewrun {
namespace {

/// The share of tasks not yet drawn before this turn. A term's standard deviation is taken to be
/// proportional to it.
double share_left(int turn, int tasks) { return static_cast<double>(tasks - turn) / tasks; }

struct TermSummary {
  double mean = 0;
  double variance = 0;       ///< Of the mean.
  double task_variance = 0;  ///< s^2: the variance of one probability-weighted residual.
};

TermSummary summarise_terms(std::span<const DrawTerm> terms, int tasks) {
  const int count = static_cast<int>(terms.size());
  // With equal probabilities and one prediction for all tasks, these give the plain sample mean.
  std::vector<double> weights(count);
  double total = 0;
  for (int turn = 0; turn < count; ++turn) {
    total += weights[turn] = 1 / ((tasks - turn) * std::max(tasks - turn - 1.0, 1e-9));
  }
  TermSummary summary;
  for (int turn = 0; turn < count; ++turn)
    summary.mean += weights[turn] / total * terms[turn].value;

  double squares = 1;  // The pseudo-observation: a certain prediction that proved wrong.
  for (int turn = 0; turn < count; ++turn) {
    squares += square((terms[turn].value - summary.mean) / share_left(turn, tasks));
  }
  summary.task_variance = squares / count;
  for (int turn = 0; turn < count; ++turn) {
    summary.variance += square(weights[turn] / total * share_left(turn, tasks));
  }
  summary.variance *= summary.task_variance;
  return summary;
}

/// The lower confidence bound: the score up to which betting on high terms has ruled out every
/// score. With `mirrored`, it is the lower bound of 1 - score.
double betting_bound(std::span<const DrawTerm> terms, const DesignOptions& options, bool mirrored) {
  const double goal = std::log(2 / (1 - options.level));
  const auto ruled_out = [&](double score) {
    double log_wealth = 0;
    double squares = 0.25;
    for (int turn = 0; turn < std::ssize(terms); ++turn) {
      const DrawTerm& term = terms[turn];
      const double value = mirrored ? 1 - term.value : term.value;
      const double worst_loss = score - (mirrored ? 1 - term.most : term.least);
      const double left = share_left(turn, options.tasks);
      // The stake is sized to give the narrowest interval at twice the present number of draws, or
      // at 30 draws if that is more.
      const double horizon = std::max(30, 2 * turn);
      const double wanted = std::sqrt(2 * goal * (turn + 1) / (squares * horizon)) / left;
      const double stake = worst_loss > 0 ? std::min(wanted, 0.8 / worst_loss) : wanted;
      log_wealth += std::log1p(stake * (value - score));
      if (log_wealth >= goal) return true;
      squares += square((term.value - term.predicted) / left);
    }
    return false;
  };
  // Wealth need not be monotone in the score, so this scans instead of bisecting.
  constexpr int steps = 1000;
  int step = 0;
  while (step <= steps && ruled_out(static_cast<double>(step) / steps)) ++step;
  return std::max(step - 1.0, 0.0) / steps;
}

}  // namespace

std::vector<Draw> draw_sequence(std::span<const double> weights, Random random) {
  // Ordering by exponential arrival times is the same as drawing in turn.
  std::vector<std::pair<double, int>> arrivals;
  for (int task = 0; task < std::ssize(weights); ++task) {
    arrivals.emplace_back(-std::log(1 - random.uniform()) / weights[task], task);
  }
  std::ranges::sort(arrivals);
  std::vector<Draw> draws(weights.size());
  double weight_left = 0;
  for (int turn = static_cast<int>(draws.size()) - 1; turn >= 0; --turn) {
    const int task = arrivals[turn].second;
    weight_left += weights[task];
    draws[turn] = {.task = task, .probability = weights[task] / weight_left};
  }
  return draws;
}

DesignEstimate fixed_size_estimate(std::span<const DrawTerm> terms, const DesignOptions& options) {
  if (terms.empty()) return {};
  const TermSummary summary = summarise_terms(terms, options.tasks);
  const double score = std::clamp(summary.mean, 0.0, 1.0);
  if (terms.size() == 1) return {.score = score};
  const double variance =
      summary.variance + (options.repeated_trials ? summary.task_variance / options.tasks : 0);
  const double half_width =
      student_quantile((1 + options.level) / 2, std::ssize(terms) - 1.0) * std::sqrt(variance);
  return {score, {std::max(score - half_width, 0.0), std::min(score + half_width, 1.0)}};
}

DesignEstimate anytime_estimate(std::span<const DrawTerm> terms, const DesignOptions& options) {
  if (terms.empty()) return {};
  const TermSummary summary = summarise_terms(terms, options.tasks);
  const double score = std::clamp(summary.mean, 0.0, 1.0);
  const double trial_half_width =
      options.repeated_trials
          ? two_sided_z(options.level) * std::sqrt(summary.task_variance / options.tasks)
          : 0;
  const double below = std::max(score - betting_bound(terms, options, false), 0.0);
  const double above = std::max(1 - betting_bound(terms, options, true) - score, 0.0);
  return {score,
          {std::max(score - std::hypot(below, trial_half_width), 0.0),
           std::min(score + std::hypot(above, trial_half_width), 1.0)}};
}

}  // namespace fewrun
