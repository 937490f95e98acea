#include "estimation/prior_transfer.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "core/lineage.hpp"
#include "fewrun/session.hpp"
#include "math/distributions.hpp"
#include "math/folds.hpp"

namespace fewrun {
namespace {

/// Keeps the log-odds of scores of 0 and 1 finite.
constexpr double log_odds_margin = 0.02;

double score_log_odds(double score) {
  return logit(log_odds_margin + (1 - 2 * log_odds_margin) * score);
}

/// The systems that ran both benchmarks, with their scores on the other one and on this one.
struct SharedSystems {
  std::vector<SystemInfo> systems;
  std::vector<double> other_scores;
  std::vector<double> own_scores;
};

/// The least-squares line from the other benchmark's log-odds (x) to this one's (y).
struct TransferLine {
  double mean_x = 0;
  double sum_squares_x = 0;
  double mean_y = 0;
  double slope = 0;

  TransferLine(const Eigen::ArrayXd& other_scores, const Eigen::ArrayXd& own_scores) {
    const Eigen::ArrayXd x = other_scores.unaryExpr(&score_log_odds);
    const Eigen::ArrayXd y = own_scores.unaryExpr(&score_log_odds);
    mean_x = x.mean();
    sum_squares_x = std::max((x - mean_x).square().sum(), 1e-9);
    mean_y = y.mean();
    // Doing better on one agent benchmark is never taken as evidence of doing worse on another.
    slope = std::max(((x - mean_x) * (y - mean_y)).sum() / sum_squares_x, 0.0);
  }

  [[nodiscard]] double at(double score) const {
    const double chance = sigmoid(mean_y + slope * (score_log_odds(score) - mean_x));
    return std::clamp((chance - log_odds_margin) / (1 - 2 * log_odds_margin), 0.0, 1.0);
  }
};

std::optional<double> mean_score_of_model(const Leaderboard& board, const std::string& model) {
  const std::string key = model_key(model);
  double total = 0;
  int count = 0;
  for (const ReferenceSummary& entry : board.entries) {
    if (key.empty() || model_key(entry.system.model) != key) continue;
    total += entry.score;
    ++count;
  }
  return count > 0 ? std::optional(total / count) : std::nullopt;
}

SharedSystems shared_systems(const Leaderboard& other, std::span<const ReferenceSummary> references,
                             bool by_model) {
  SharedSystems shared;
  for (const ReferenceSummary& reference : references) {
    std::optional<double> score = other.score_of(reference.system.name);
    if (!score && by_model) score = mean_score_of_model(other, reference.system.model);
    if (!score) continue;
    shared.systems.push_back(reference.system);
    shared.other_scores.push_back(*score);
    shared.own_scores.push_back(reference.score);
  }
  return shared;
}

double score_variance(std::span<const ReferenceSummary> references) {
  Eigen::ArrayXd scores(references.size());
  std::ranges::transform(references, scores.begin(), &ReferenceSummary::score);
  return (scores - scores.mean()).square().mean();
}

}  // namespace

std::optional<double> Leaderboard::score_of(std::string_view system) const {
  for (const ReferenceSummary& entry : entries) {
    if (entry.system.name == system) return entry.score;
  }
  return std::nullopt;
}

Leaderboard leaderboard_of(const Calibration& calibration) {
  Leaderboard board{.benchmark = calibration.benchmark};
  for (const ReferenceSummary& reference : calibration.leaderboard()) {
    if (2 * reference.tasks_run >= calibration.tasks.size()) board.entries.push_back(reference);
  }
  return board;
}

Leaderboard leaderboard_of(const References& references) {
  Leaderboard board{.benchmark = references.benchmark};
  for (int system = 0; system < references.outcomes.systems(); ++system) {
    const auto tasks_run = references.outcomes.tasks_run(system);
    const std::optional<double> score = references.outcomes.mean_score(system);
    if (score && 2 * tasks_run >= references.outcomes.tasks()) {
      board.entries.push_back({references.systems[system], *score, tasks_run});
    }
  }
  return board;
}

std::optional<ScorePrior> transfer_score(double score, const Leaderboard& other,
                                         std::span<const ReferenceSummary> references) {
  constexpr std::size_t enough_by_name = 8;
  SharedSystems shared = shared_systems(other, references, false);
  if (shared.systems.size() < enough_by_name) shared = shared_systems(other, references, true);
  const auto count = std::ssize(shared.systems);
  if (count < fewest_shared_systems) return std::nullopt;

  const Eigen::ArrayXd other_scores = Eigen::ArrayXd::Map(shared.other_scores.data(), count);
  const Eigen::ArrayXd own_scores = Eigen::ArrayXd::Map(shared.own_scores.data(), count);
  double squares = score_variance(references);
  for (const Fold& fold : inner_folds(shared.systems, 20)) {
    const TransferLine line(other_scores(fold.training), own_scores(fold.training));
    for (const int system : fold.held_out) {
      squares += square(line.at(other_scores[system]) - own_scores[system]);
    }
  }
  const TransferLine line(other_scores, own_scores);
  const double leverage = square(score_log_odds(score) - line.mean_x) / line.sum_squares_x;
  const double sd = std::sqrt(squares / (count - 2.0) * (1 + leverage));
  return ScorePrior{.mean = line.at(score), .sd = std::clamp(sd, 0.005, 1.0)};
}

}  // namespace fewrun
